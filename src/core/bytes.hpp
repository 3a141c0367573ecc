#pragma once

#include <cstddef>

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

}  // namespace pgas
