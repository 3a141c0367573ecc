#include "core/os/loaded_objects.hpp"

#include <link.h>

#include <algorithm>
#include <exception>

namespace pgas {

LoadedObject LoadedObject::executable() {
  std::optional<LoadedObject> first;
  for_each_loaded_object([&](const LoadedObject& object) { first = first.value_or(object); });
  return *first;
}

std::optional<LoadedObject> LoadedObject::containing(uintptr_t address) {
  std::optional<LoadedObject> found;
  for_each_loaded_object([&](const LoadedObject& object) {
    for (const Elf64_Phdr& header : object.headers) {
      if (header.p_type != PT_LOAD) continue;
      if (address - object.address_of(header) < header.p_memsz) found = object;
    }
  });
  return found;
}

std::span<const std::byte> LoadedObject::segment(Elf64_Word type) const noexcept {
  const auto found = std::ranges::find(headers, type, &Elf64_Phdr::p_type);
  if (found == headers.end()) return {};
  return {reinterpret_cast<const std::byte*>(address_of(*found)), found->p_memsz};
}

uintptr_t LoadedObject::dynamic_value(Elf64_Sxword tag) const noexcept {
  const std::span table = segment(PT_DYNAMIC);
  const std::span entries(reinterpret_cast<const Elf64_Dyn*>(table.data()),
                          table.size() / sizeof(Elf64_Dyn));
  const auto found = std::ranges::find(entries, tag, &Elf64_Dyn::d_tag);
  return found != entries.end() ? found->d_un.d_val : 0;
}

void for_each_loaded_object(const std::function<void(const LoadedObject&)>& visit) {
  // An exception that passed through the loader would leave it locked.
  std::exception_ptr failure;
  auto stop_after = [&](const dl_phdr_info& object) {
    try {
      visit({object.dlpi_name, object.dlpi_addr, {object.dlpi_phdr, object.dlpi_phnum}});
    } catch (...) {
      failure = std::current_exception();
    }
    return failure ? 1 : 0;
  };
  dl_iterate_phdr([](dl_phdr_info* object, size_t,
                     void* step) { return (*static_cast<decltype(stop_after)*>(step))(*object); },
                  &stop_after);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pgas
