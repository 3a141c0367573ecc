#include "runtime/local_heap.hpp"

#include "core/error.hpp"
#include "core/mapping.hpp"
#include "runtime/heap.hpp"

namespace pgas {

void* LocalHeap::allocate(size_t bytes, size_t alignment) {
  const std::lock_guard lock(mutex_);
  const auto offset = allocator_.allocate(bytes, std::max(alignment, Heap::alignment_for(bytes)));
  if (!offset) return nullptr;
  if (extend_to(*offset + bytes)) return &memory_[*offset];
  allocator_.release(*offset);
  return nullptr;
}

void LocalHeap::release(void* block) {
  const std::lock_guard lock(mutex_);
  const auto where = addresses_.find_own(block, 1);
  if (!where || where->segment != Segment::kLocal || !allocator_.size_of(where->offset)) {
    throw Error("{} is not a live block from this PE's shmemx_local_alloc", block);
  }
  allocator_.release(where->offset);
}

bool LocalHeap::extend_to(size_t end) {
  while (extent_ < end) {
    const std::span chunk = Heap::next_chunk(memory_, extent_);
    if (!router_.register_memory({Segment::kLocal, extent_}, chunk)) return false;
    include_in_core_dumps(chunk, true);
    extent_ += chunk.size();
    addresses_.resize(Segment::kLocal, extent_);
  }
  return true;
}

}  // namespace pgas
