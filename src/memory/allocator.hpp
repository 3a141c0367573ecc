#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/intervals.hpp"

namespace pgas {

// Hands out offsets in [origin, capacity), by best fit. Alignments count from the origin.
//
// The same calls give the same offsets, which keeps the heap symmetric with no messages.
// The metadata is outside the managed memory, so that a stray put cannot reach it.
class Allocator {
 public:
  // Is told of each change, with the whole gap that the bytes were taken from, or are now part of.
  class Observer {
   public:
    virtual void taken(Interval bytes, Interval gap) = 0;
    virtual void given_back(Interval bytes, Interval gap) = 0;

   protected:
    ~Observer() = default;
  };

  // Sizes are rounded up to this, so that no gap is too small or too odd for every request.
  static constexpr size_t kGrain = 16;

  explicit Allocator(size_t capacity, Observer* observer = nullptr, size_t origin = 0);

  // `bytes` is not zero, and `alignment` is a power of two.
  std::optional<size_t> allocate(size_t bytes, size_t alignment);

  // Empty unless a live block starts at `offset`.
  std::optional<size_t> size_of(size_t offset) const;

  // Both take a live block. resize() never moves the block, and fails if there is no room after it.
  void release(size_t offset);
  bool resize(size_t offset, size_t bytes);

 private:
  // Maps a gap's end to its start. Most changes move only the start, and need no rebalancing.
  using Gaps = std::map<size_t, size_t>;

  void carve(Gaps::iterator gap, Interval bytes);
  void give_back(Interval freed);
  void add_gap(Interval gap);
  void change_gap(Gaps::iterator gap, Interval changed);

  size_t origin_;
  size_t capacity_;
  Observer* observer_;
  std::map<size_t, size_t> blocks_;  // Offset to size.
  Gaps gaps_;
  std::set<std::pair<size_t, size_t>> gaps_by_size_;  // Size and start.
};

}  // namespace pgas
