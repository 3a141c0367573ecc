#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "coll/team.hpp"
#include "memory/arena.hpp"

namespace pgas {

// The symmetric heap. Every call is collective over the world, with the standard's barriers.
// Allocation fails, with null, on all PEs or on none.
class SymmetricHeap {
 public:
  // Is called when the heap has taken more memory, with how many bytes are open to other PEs.
  using OnGrowth = std::function<void(size_t extent)>;

  // `config.memory` starts on a multiple of `max_alignment`.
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
  void leave_gaps() noexcept { gap_ = alignof(std::max_align_t); }

  PageCache& pages() noexcept { return arena_.pages(); }

 private:
  size_t with_gap(size_t bytes) const noexcept { return std::max(bytes, bytes + gap_); }
  std::optional<size_t> place(size_t bytes, size_t alignment);
  template <class Prepare, class Undo>
  bool complete(size_t end, Prepare prepare, Undo undo);
  void settle_together();
  void hand_out(size_t offset, size_t bytes, Contents contents = Contents::kAny);
  void take_back(size_t offset);
  std::optional<size_t> find(const void* address) const;
  size_t offset_of(const void* block);

  Arena arena_;
  size_t max_alignment_;
  coll::Team& world_;
  OnGrowth on_growth_;
  size_t gap_ = 0;
};

}  // namespace pgas
