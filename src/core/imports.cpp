#include "core/imports.hpp"

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <span>
#include <vector>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/mapping.hpp"

namespace pgas {
namespace {

// Names are read under the loader's lock, as another thread may unload an object.
std::vector<dl_phdr_info> objects_named(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    std::vector<dl_phdr_info> found;
  } search{prefix, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* argument) {
        auto& [wanted, found] = *static_cast<Search*>(argument);
        const std::string name = std::filesystem::path(object->dlpi_name).filename();
        if (name.starts_with(wanted)) found.push_back(*object);
        return 0;
      },
      &search);
  return search.found;
}

// The first address and the size, which are zero if the object has no such segment.
std::pair<uintptr_t, size_t> segment_of(const dl_phdr_info& object, Elf64_Word type) {
  const std::span headers(object.dlpi_phdr, object.dlpi_phnum);
  const auto found = std::ranges::find(headers, type, &Elf64_Phdr::p_type);
  if (found == headers.end()) return {};
  return {object.dlpi_addr + found->p_vaddr, found->p_memsz};
}

// The loader has made the addresses among these absolute.
uintptr_t dynamic_value(const dl_phdr_info& object, Elf64_Sxword tag) {
  const auto [start, bytes] = segment_of(object, PT_DYNAMIC);
  const std::span entries(reinterpret_cast<const Elf64_Dyn*>(start), bytes / sizeof(Elf64_Dyn));
  const auto found = std::ranges::find(entries, tag, &Elf64_Dyn::d_tag);
  return found != entries.end() ? found->d_un.d_val : 0;
}

// Entries of the global offset table. The second table of relocations serves -fno-plt.
std::vector<uintptr_t> slots_for(const dl_phdr_info& object, std::string_view function) {
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(dynamic_value(object, DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(dynamic_value(object, DT_STRTAB));
  std::vector<uintptr_t> slots;
  for (const auto& [table, bytes] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const std::span relocations(reinterpret_cast<const Elf64_Rela*>(dynamic_value(object, table)),
                                dynamic_value(object, bytes) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      if (function == names + symbols[ELF64_R_SYM(relocation.r_info)].st_name) {
        slots.push_back(object.dlpi_addr + relocation.r_offset);
      }
    }
  }
  return slots;
}

void overwrite(const dl_phdr_info& object, uintptr_t slot, void* value) {
  const auto page_of = [](uintptr_t address) { return round_down(address, page_size()); };
  const auto protect = [&](int protection) {
    checked(mprotect(reinterpret_cast<void*>(page_of(slot)), page_size(), protection),
            "write to the global offset table of a library");
  };
  const auto [start, bytes] = segment_of(object, PT_GNU_RELRO);
  const bool read_only = slot >= page_of(start) && slot < page_of(start + bytes);
  if (read_only) protect(PROT_READ | PROT_WRITE);
  std::atomic_ref(*reinterpret_cast<void**>(slot)).store(value);
  if (read_only) protect(PROT_READ);
}

}  // namespace

bool redirect_import(std::string_view library, std::string_view function, void* replacement) {
  bool found = false;
  for (const dl_phdr_info& object : objects_named(library)) {
    for (const uintptr_t slot : slots_for(object, function)) {
      overwrite(object, slot, replacement);
      found = true;
    }
  }
  return found;
}

}  // namespace pgas
