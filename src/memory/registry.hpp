#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>

namespace pgas {

// The buffers that the program has registered on this PE, each at an offset in
// Segment::kRegistered. The registry is thread-safe.
//
// No offset is used twice, and buffers do not adjoin. So a stale or overrunning access finds
// nothing, and no peer has to be told to forget a key.
class Registry {
 public:
  static constexpr size_t kOffsets = size_t{1} << 47;

  // Returns an offset with the buffer's alignment, or nothing if the offsets have run out.
  std::optional<size_t> reserve(std::span<std::byte> buffer);

  // Throws if `buffer` overlaps a registered buffer.
  void add(size_t offset, std::span<std::byte> buffer);

  // Returns the buffer's offset, or nothing if no buffer starts at `start`.
  std::optional<size_t> remove(const void* start);

  // Both lookups fail unless one buffer holds all of the range.
  std::optional<size_t> offset_of(const void* address, size_t bytes) const;
  std::byte* at(size_t offset, size_t bytes) const;

 private:
  // From addresses to offsets, or back.
  struct Range {
    uintptr_t counterpart;
    size_t bytes;
  };
  using Ranges = std::map<uintptr_t, Range>;

  std::optional<uintptr_t> translate(const Ranges& ranges, uintptr_t start, size_t bytes) const;

  mutable std::mutex mutex_;
  Ranges by_address_;
  Ranges by_offset_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace pgas
