#pragma once

#include <deque>
#include <map>
#include <optional>

#include "core/bytes.hpp"
#include "memory/allocator.hpp"
#include "memory/memory_checker.hpp"

namespace pgas {

// An area before a heap, in which blocks have red zones, and are not reused soon after their free.
//
// Holding blocks back within the heap would move later ones, and the holes between those could make
// an allocation fail. So each block here also keeps the place that the heap has given it, its
// *home*, and the heap fills up exactly as if there were no quarantine. The same calls give the
// same offsets.
class Quarantine {
 public:
  static constexpr size_t kBytes = 32 * kMiB;
  static constexpr size_t kLargestBlock = 8 * kMiB;
  static constexpr size_t kRedZone = MemoryChecker::kRedZone;

  struct Block {
    size_t home;
    size_t bytes;
  };

  Quarantine();

  // Reuses freed blocks, oldest first, only if there is no other room. Empty if the block has to
  // stay at home.
  std::optional<size_t> allocate(const Block& block, size_t alignment);

  // Null unless a live block starts at `offset`.
  Block* find(size_t offset);

  // Takes a live block.
  void release(size_t offset);

 private:
  Allocator allocator_{kBytes};
  std::map<size_t, Block> live_;
  size_t live_bytes_ = 0;
  std::deque<size_t> held_;
};

}  // namespace pgas
