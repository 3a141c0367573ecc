#pragma once

#include <map>
#include <optional>
#include <span>

#include "core/intervals.hpp"

namespace pgas {

// Shows the blocks of a heap to AddressSanitizer or Valgrind's memcheck, which would otherwise take
// all of it for one mapping. It covers only this PE's own copy, and is for one thread at a time.
class MemoryChecker {
 public:
  // The unused bytes that a heap should leave after each block.
  static constexpr size_t kRedZone = 64;

  // Whether this process runs under one of the two.
  static bool is_present() noexcept;

  explicit MemoryChecker(std::span<std::byte> memory) noexcept : memory_(memory) {}
  MemoryChecker(const MemoryChecker&) = delete;
  MemoryChecker& operator=(const MemoryChecker&) = delete;
  ~MemoryChecker();

  // For bytes that are in no block.
  void forbid(Interval bytes);

  // Comes before the library or another PE touches the block. It may replace one at that offset.
  void allocated(size_t offset, size_t bytes, size_t red_zone);
  // Comes after they have all stopped. It ignores an offset at which it knows no block.
  void released(size_t offset);

  // The size that the program has asked for.
  std::optional<size_t> size_of(size_t offset) const;

 private:
  std::span<std::byte> at(Interval bytes) const {
    return memory_.subspan(bytes.start, bytes.size());
  }
  void poison(Interval bytes);
  void unpoison(Interval bytes);

  std::span<std::byte> memory_;
  // By address, so that memcheck reports no leak if a job ends with blocks still allocated.
  std::map<std::byte*, size_t> blocks_;
  // AddressSanitizer's shadow takes memory once it is written, so no more of it is than must be.
  Intervals poisoned_;
};

}  // namespace pgas
