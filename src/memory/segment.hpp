#pragma once

#include <cstddef>
#include <cstdint>

#include "core/bytes.hpp"

namespace pgas {

// The ranges of memory that other PEs can reach. All but kLocal and kRegistered are symmetric.
enum class Segment : uint8_t {
  kHeap,
  kGlobals,
  kLibrary,
  // The executable's read-only data. Every PE has the same, so a read never leaves the caller.
  kConstants,
  kLocal,       // What a PE allocates alone.
  kRegistered,  // The program's own buffers. Nobody maps them, and they have no common base.
};
inline constexpr size_t kSegmentCount = 6;

constexpr bool is_in_the_executable(Segment segment) noexcept {
  return segment == Segment::kGlobals || segment == Segment::kConstants;
}

// An address in the form that means the same on every PE.
struct Location {
  Segment segment;
  size_t offset;

  constexpr Location operator+(size_t bytes) const noexcept { return {segment, offset + bytes}; }
};

// Hands out the parts of the library segment. It is sparse: a part costs only what is touched.
class LibrarySegment {
 public:
  static constexpr Location kWakeWord{Segment::kLibrary, 0};

  // No two parts share a pair of cache lines, and a part of a page or more starts on a page.
  constexpr Location reserve(size_t bytes) noexcept {
    const size_t start = round_up(used_, bytes < 4 * kKiB ? 2 * kCacheLine : 4 * kKiB);
    used_ = start + bytes;
    return {Segment::kLibrary, start};
  }

  constexpr size_t bytes() const noexcept { return round_up(used_, kHugePage); }

 private:
  size_t used_ = kCacheLine;
};

}  // namespace pgas
