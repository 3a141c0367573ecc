// Numbers as the page prints them.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>

namespace pgas::debug {

// Three digits, and the largest unit that fits.
template <size_t Units>
std::string scaled(double value, double step, const std::array<const char*, Units>& units) {
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < Units; ++unit) value /= step;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

inline std::string as_bytes(uint64_t bytes) {
  return scaled(static_cast<double>(bytes), 1024,
                std::array{" B", " KiB", " MiB", " GiB", " TiB", " PiB"});
}

inline std::string as_time(double seconds) {
  if (seconds >= 100) return fmt::format("{:.0f} s", seconds);
  return seconds <= 0 ? "0" : scaled(seconds * 1e9, 1000, std::array{" ns", " µs", " ms", " s"});
}

inline std::string as_count(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

}  // namespace pgas::debug
