#include "debug/race/interception.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "core/os/imports.hpp"
#include "core/os/loaded_objects.hpp"

namespace pgas::debug::race {
namespace {

constexpr size_t kMostInterceptors = 112;

struct Slot {
  const Interceptor* interceptor;
  Original original;
};
constinit std::array<Slot, kMostInterceptors> slots{};

template <size_t Index, class... Words>
Word enter(Words... words) {
  return slots[Index].interceptor->intercept(slots[Index].original, {words...});
}

template <size_t... Indices>
std::array<void*, kMostInterceptors> entry_points(std::index_sequence<Indices...> /*all*/) {
  return {reinterpret_cast<void*>(
      enter<Indices, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word>)...};
}

bool holds(const LoadedObject& object, const void* address) {
  const auto found = LoadedObject::containing(reinterpret_cast<uintptr_t>(address));
  return found && found->headers.data() == object.headers.data();
}

// The detector allocates and uses the network, so it must not be called from within their locks.
// The locks of an OpenMP runtime would order threads that the program does not.
bool has_locks_of_no_interest(const LoadedObject& object) {
  constexpr std::array kRuntimes = {"ld-",       "libc.",   "libuc",    "libfabric", "libibverbs",
                                    "librdmacm", "libmlx",  "libpmix",  "libevent",  "libgomp",
                                    "libomp",    "libiomp", "libarcher"};
  return std::ranges::any_of(
             kRuntimes, [&](const char* name) { return object.file_name().starts_with(name); }) ||
         object.path.substr(0, object.path.rfind('/')).ends_with("/pgas") ||
         holds(object, &slots) || holds(object, dlsym(RTLD_DEFAULT, "malloc"));
}

// An executable that takes an import's address answers for it with a stub, which we redirect.
void* find_original(const char* function) {
  void* first = dlsym(RTLD_DEFAULT, function);
  const LoadedObject executable = LoadedObject::executable();
  return holds(executable, first) && has_import(executable, function) ? dlsym(RTLD_NEXT, function)
                                                                      : first;
}

}  // namespace

void intercept_synchronization() {
  std::vector<LoadedObject> all;
  for_each_loaded_object([&](const LoadedObject& object) { all.push_back(object); });
  std::vector<LoadedObject> of_interest = all;
  std::erase_if(of_interest, has_locks_of_no_interest);
  std::erase_if(
      all, [](const LoadedObject& object) { return object.file_name().starts_with("libgomp"); });

  const std::array entries = entry_points(std::make_index_sequence<kMostInterceptors>());
  size_t index = 0;
  const auto redirect = [&](std::span<const Interceptor> interceptors,
                            const std::vector<LoadedObject>& objects) {
    for (const Interceptor& interceptor : interceptors) {
      Slot& slot = slots.at(index);
      if (slot.original.address == nullptr)
        slot = {&interceptor, {find_original(interceptor.function)}};
      for (const LoadedObject& object : objects) {
        if (slot.original.address != nullptr)
          redirect_import(object, interceptor.function, entries[index]);
      }
      ++index;
    }
  };
  redirect(posix_interceptors(), of_interest);
  redirect(openmp_interceptors(), all);
  redirect(signal_interceptors(), of_interest);
  wrap_installed_handlers();
}

}  // namespace pgas::debug::race
