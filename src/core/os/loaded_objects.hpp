// The executable and the shared libraries, as the loader has laid them out in this process.
#pragma once

#include <elf.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace pgas {

// Points into the loader's tables, and so is valid only until the object is unloaded.
struct LoadedObject {
  static LoadedObject executable();
  static std::optional<LoadedObject> containing(uintptr_t address);

  std::string_view file_name() const noexcept { return path.substr(path.rfind('/') + 1); }
  uintptr_t address_of(const Elf64_Phdr& header) const noexcept { return base + header.p_vaddr; }

  // The memory of the first segment of this type. It is empty if there is none.
  std::span<const std::byte> segment(Elf64_Word type) const noexcept;

  // An entry of the dynamic table, or 0. The loader has made the addresses among them absolute.
  uintptr_t dynamic_value(Elf64_Sxword tag) const noexcept;

  std::string_view path;  // Empty for the executable.
  uintptr_t base = 0;
  std::span<const Elf64_Phdr> headers;
};

// Holds the loader's lock, so that no other thread unloads an object while `visit` looks at it. The
// executable comes first.
void for_each_loaded_object(const std::function<void(const LoadedObject&)>& visit);

}  // namespace pgas
