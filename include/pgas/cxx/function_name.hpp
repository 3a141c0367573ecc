// Names for functions that mean the same on every PE, wherever each has loaded its code.
#pragma once

#include <link.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "error.hpp"

namespace pgas::detail {

// The program, or one of its shared libraries.
struct Module {
  uint32_t fingerprint;
  uintptr_t start;
  uintptr_t bytes;
  const Module* next;
};

// The hash covers the ELF notes, which hold the build ID, so two builds of one file differ.
inline Module module_of(const dl_phdr_info& loaded) noexcept {
  uint32_t hash = 2166136261;  // FNV-1a.
  const auto mix = [&](const void* start, size_t bytes) {
    for (const uint8_t byte : std::span(static_cast<const uint8_t*>(start), bytes)) {
      hash = (hash ^ byte) * 16777619;
    }
  };
  std::string_view file = loaded.dlpi_name;
  file.remove_prefix(file.rfind('/') + 1);
  mix(file.data(), file.size());

  uintptr_t start = UINTPTR_MAX;
  uintptr_t end = 0;
  for (const auto& part : std::span(loaded.dlpi_phdr, loaded.dlpi_phnum)) {
    const uintptr_t address = loaded.dlpi_addr + part.p_vaddr;
    mix(&part, sizeof part);
    if (part.p_type == PT_NOTE) mix(reinterpret_cast<const void*>(address), part.p_filesz);
    if (part.p_type == PT_LOAD && (part.p_flags & PF_X) != 0) {
      start = std::min(start, address);
      end = std::max<uintptr_t>(end, address + part.p_memsz);
    }
  }
  return {hash, start, end > start ? end - start : 0, nullptr};
}

// The modules that have been looked up so far. The list only grows, so any thread may read it.
[[gnu::visibility("default")]] inline constinit std::atomic<const Module*> known_modules = nullptr;

template <class Wanted>
[[gnu::noinline]] const Module* discover_module(Wanted wanted) {
  struct Search {
    Wanted wanted;
    std::optional<Module> found;
  } search{wanted, std::nullopt};
  const auto visit = [](dl_phdr_info* loaded, size_t, void* user) {
    auto& ours = *static_cast<Search*>(user);
    if (const Module module = module_of(*loaded); ours.wanted(module)) ours.found = module;
    return ours.found ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);
  if (!search.found) return nullptr;

  auto* module = new Module(*search.found);
  while (!known_modules.compare_exchange_weak(module->next, module)) {
  }
  return module;
}

template <class Wanted>
const Module* find_module(Wanted wanted) {
  const Module* module = known_modules.load(std::memory_order_acquire);
  while (module != nullptr && !wanted(*module)) module = module->next;
  return module != nullptr ? module : discover_module(wanted);
}

// A module's fingerprint, and an offset in its code.
class FunctionName {
 public:
  template <class Function>
  explicit FunctionName(Function* function) {
    const auto address = reinterpret_cast<uintptr_t>(function);
    const Module* module =
        find_module([=](const Module& it) { return address - it.start < it.bytes; });
    if (module == nullptr) fail(kCall, "a function pointer is null, or points to no loaded code");
    bits_ = uint64_t{module->fingerprint} << 32 | (address - module->start);
  }

  template <class Function>
  Function* resolve() const {
    const uint64_t fingerprint = bits_ >> 32;
    const Module* module =
        find_module([=](const Module& it) { return it.fingerprint == fingerprint; });
    if (module == nullptr) {
      fail(kCall,
           "another PE has sent a function from a library that this one has not loaded, or from "
           "another build of the program");
    }
    return reinterpret_cast<Function*>(module->start + static_cast<uint32_t>(bits_));
  }

 private:
  static constexpr const char* kCall = "pgas::rpc or pgas::post";

  uint64_t bits_;
};

}  // namespace pgas::detail
