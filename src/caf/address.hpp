#pragma once

#include <cstddef>
#include <cstdint>

namespace pgas::caf {

// A byte of some image's memory, and the way to reach it.
struct Address {
  enum class Reach : uint8_t {
    kMapped,   // Loads and stores through `pointer`.
    kRemote,   // Puts and gets, which take `pointer` as their symmetric or portable address.
    kPrivate,  // Messages to the owner, in whose process `pointer` is valid.
  };
  static constexpr int kNoPe = -1;

  // For the caller's own variables and buffers.
  static Address local(const void* pointer) noexcept {
    return {static_cast<std::byte*>(const_cast<void*>(pointer)), kNoPe, Reach::kMapped};
  }

  bool is_mapped() const noexcept { return reach == Reach::kMapped; }
  Address operator+(ptrdiff_t bytes) const noexcept { return {pointer + bytes, pe, reach}; }

  std::byte* pointer;
  int pe;
  Reach reach;
};

}  // namespace pgas::caf
