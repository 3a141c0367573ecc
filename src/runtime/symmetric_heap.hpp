#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "coll/team.hpp"
#include "memory/arena.hpp"
#include "memory/memory_checker.hpp"
#include "memory/quarantine.hpp"

namespace pgas {

// The symmetric heap. Every call is collective over the world, with the standard's barriers.
// Allocation fails, with null, on all PEs or on none.
class SymmetricHeap {
 public:
  // Is called when the heap has taken more memory, with how many bytes are open to other PEs.
  using OnGrowth = std::function<void(size_t extent)>;

  // Collective. `config.origin` is at a multiple of `max_alignment`, and any bytes before it are
  // for a Quarantine.
  SymmetricHeap(const Arena::Config& config, size_t max_alignment, coll::Team& world,
                OnGrowth on_growth);

  enum class Contents { kAny, kZero };

  // `bytes` is not zero, and `alignment` is a power of two.
  void* allocate(size_t bytes, size_t alignment, Contents contents);
  void* reallocate(void* block, size_t bytes);
  void release(void* block);
  bool is_live(const void* block);

  // Leaves unused bytes after each block, so that --check sees an access just past its end. Call
  // it before the first allocation.
  void leave_gaps() noexcept { gap_ = MemoryChecker::kRedZone; }

  PageCache& pages() noexcept { return arena_.pages(); }

 private:
  // Where the program has a block, and the place that the arena has given it. They differ for a
  // block in the quarantine.
  struct Place {
    size_t offset;
    size_t home;

    bool is_at_home() const noexcept { return offset == home; }
  };

  size_t with_gap(size_t bytes) const noexcept { return std::max(bytes, bytes + gap_); }
  std::optional<size_t> find_home(size_t bytes, size_t alignment);
  Place place(size_t home, size_t bytes, size_t alignment);
  bool resize_in_place(Place block, size_t old_bytes, size_t bytes);
  template <class Prepare, class Undo>
  bool complete(size_t end, Prepare prepare, Undo undo);
  void settle_together();
  void hand_out(Place block, size_t bytes, Contents contents = Contents::kAny);
  void take_back(Place block);
  void retire(Place block);
  std::optional<size_t> find(const void* address) const;
  std::optional<Place> live_block_at(size_t offset);
  Place place_of(const void* block);
  size_t size_of(Place block);

  Arena arena_;
  size_t max_alignment_;
  coll::Team& world_;
  OnGrowth on_growth_;
  size_t gap_ = 0;
  std::optional<Quarantine> quarantine_;
  std::optional<MemoryChecker> checker_;
};

}  // namespace pgas
