#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

namespace pgas {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;
inline constexpr size_t kGiB = 1024 * kMiB;
inline constexpr size_t kCacheLine = 64;
inline constexpr size_t kHugePage = 2 * kMiB;

constexpr size_t round_down(size_t value, size_t unit) noexcept { return value / unit * unit; }
constexpr size_t round_up(size_t value, size_t unit) noexcept {
  return round_down(value + unit - 1, unit);
}

constexpr bool lies_within(size_t offset, size_t bytes, size_t limit) noexcept {
  return offset < limit && bytes <= limit - offset;
}

template <class T>
std::span<const std::byte> bytes_of(const T& value) noexcept {
  static_assert(std::is_trivially_copyable_v<T>);
  return std::as_bytes(std::span(&value, 1));
}

// As memmove, but stores a single word only once, where memmove stores it twice. A PE that waits
// for the word could overwrite it between the two stores, and would then lose its write.
[[gnu::always_inline]] inline void copy_once(void* dest,
                                             std::span<const std::byte> source) noexcept {
  if (source.size() == 8) [[likely]] {
    std::memmove(dest, source.data(), 8);
  } else if (source.size() == 4) {
    std::memmove(dest, source.data(), 4);
  } else {
    std::memmove(dest, source.data(), source.size());
  }
}

}  // namespace pgas
