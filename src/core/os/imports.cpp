#include "core/os/imports.hpp"

#include <sys/mman.h>

#include <atomic>
#include <span>
#include <vector>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/os/mapping.hpp"

namespace pgas {
namespace {

// Finds `function` in the global offset table. DT_RELA covers code that is built with -fno-plt.
std::vector<uintptr_t> slots_for(const LoadedObject& object, std::string_view function) {
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(object.dynamic_value(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(object.dynamic_value(DT_STRTAB));
  std::vector<uintptr_t> slots;
  for (const auto& [table, bytes] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const std::span relocations(reinterpret_cast<const Elf64_Rela*>(object.dynamic_value(table)),
                                object.dynamic_value(bytes) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      if (function == names + symbols[ELF64_R_SYM(relocation.r_info)].st_name) {
        slots.push_back(object.base + relocation.r_offset);
      }
    }
  }
  return slots;
}

void overwrite(const LoadedObject& object, uintptr_t slot, void* value) {
  const auto page_of = [](uintptr_t address) { return round_down(address, page_size()); };
  const auto protect = [&](int protection) {
    checked(mprotect(reinterpret_cast<void*>(page_of(slot)), page_size(), protection),
            "write to the global offset table of a library");
  };
  const std::span sealed = object.segment(PT_GNU_RELRO);
  const auto start = reinterpret_cast<uintptr_t>(sealed.data());
  const bool read_only = slot >= page_of(start) && slot < page_of(start + sealed.size());
  if (read_only) protect(PROT_READ | PROT_WRITE);
  std::atomic_ref(*reinterpret_cast<void**>(slot)).store(value);
  if (read_only) protect(PROT_READ);
}

}  // namespace

bool redirect_import(std::string_view library, std::string_view function, void* replacement) {
  bool found = false;
  for_each_loaded_object([&](const LoadedObject& object) {
    if (object.file_name().starts_with(library))
      found |= redirect_import(object, function, replacement);
  });
  return found;
}

bool redirect_import(const LoadedObject& object, std::string_view function, void* replacement) {
  const std::vector<uintptr_t> slots = slots_for(object, function);
  for (const uintptr_t slot : slots) overwrite(object, slot, replacement);
  return !slots.empty();
}

bool has_import(const LoadedObject& object, std::string_view function) {
  return !slots_for(object, function).empty();
}

}  // namespace pgas
