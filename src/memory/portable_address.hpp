// A Location as a pointer that the program can send to other PEs. No process has such an address.
#pragma once

#include <cstdint>
#include <optional>

#include "memory/segment.hpp"

namespace pgas::portable {

// The bit positions of the offset and of the segment number above it are part of the ABI.
inline constexpr int kOffsetBits = 48;
inline constexpr unsigned kNumbers = 8;
inline constexpr uintptr_t kMark = 0x5a00;

// Segment numbers start at 1, which leaves 0 to the null pointer.
constexpr std::optional<Segment> segment_numbered(uintptr_t number) noexcept {
  static_assert(kSegmentCount < kNumbers);
  const auto segment = static_cast<Segment>(number - 1);
  if (number - 1 >= kSegmentCount || segment == Segment::kLibrary) return std::nullopt;
  return segment;
}

inline void* address_of(Location where) noexcept {
  const uintptr_t number = static_cast<uintptr_t>(where.segment) + 1;
  return reinterpret_cast<void*>((kMark + number) << kOffsetBits | where.offset);
}

// Empty unless `address` is portable.
inline std::optional<Location> location_of(const void* address) noexcept {
  const auto bits = reinterpret_cast<uintptr_t>(address);
  const auto segment = segment_numbered((bits >> kOffsetBits) - kMark);
  if (!segment) return std::nullopt;
  return Location{*segment, bits & ((uintptr_t{1} << kOffsetBits) - 1)};
}

}  // namespace pgas::portable
