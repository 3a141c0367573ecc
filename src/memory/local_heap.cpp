#include "memory/local_heap.hpp"

#include "core/error.hpp"

namespace pgas {

void* LocalHeap::allocate(size_t bytes, size_t alignment) {
  const std::lock_guard lock(mutex_);
  const size_t red_zone = checker_ ? MemoryChecker::kRedZone : 0;
  const size_t padded = std::max(bytes, bytes + red_zone);
  const auto offset =
      arena_.blocks().allocate(padded, std::max(alignment, Arena::alignment_for(bytes)));
  if (!offset) return nullptr;
  if (arena_.lacks_memory(*offset + padded)) {
    if (!arena_.provide(*offset + padded)) {
      take_back(*offset);
      return nullptr;
    }
    arena_.settle(/*wanted=*/true);
    arena_.return_pages();
    on_growth_();
  }
  if (checker_) checker_->allocated(*offset, bytes, red_zone);
  return arena_.at(*offset);
}

void LocalHeap::release(void* block) {
  const std::lock_guard lock(mutex_);
  const auto where = addresses_.find_own(block, 1);
  if (!where || where->segment != Segment::kLocal || !arena_.blocks().size_of(where->offset)) {
    throw Error("{} is not a live block from this PE's shmemx_local_alloc", block);
  }
  if (checker_) checker_->released(where->offset);
  take_back(where->offset);
}

void LocalHeap::take_back(size_t offset) {
  arena_.blocks().release(offset);
  arena_.return_pages();
  arena_.settle();
}

}  // namespace pgas
