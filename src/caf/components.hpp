#pragma once

#include "caf/heaps.hpp"

namespace pgas::caf {

// The memory of coarrays' allocatable and pointer components, which each image allocates alone.
// Any thread may make these calls.
class Components {
 public:
  explicit Components(Heaps& heaps) noexcept : heaps_(heaps) {}

  // Returns null if there is no room.
  void* allocate(size_t bytes) noexcept;

  // These act as realloc() and free(), and take the blocks of malloc() too.
  void* reallocate(void* block, size_t bytes) noexcept;
  void release(void* block) noexcept;

  // A handle names a block, and can be told from any other value, even once that block is gone.
  static uintptr_t handle_of(void* block) noexcept;
  void* live_block(uintptr_t handle) const noexcept;

  // The heaps are about to go, so their blocks need no freeing from now on.
  void abandon() noexcept { abandoned_ = true; }

 private:
  bool owns(const void* block) const noexcept;
  bool is_live(void* block) const noexcept;

  Heaps& heaps_;
  std::atomic<uint16_t> next_serial_ = 0;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace pgas::caf
