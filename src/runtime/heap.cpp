#include "runtime/heap.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/mapping.hpp"
#include "debug/modes.hpp"

namespace pgas {
namespace {

constexpr size_t kFirstChunk = 4 * kMiB;
constexpr size_t kLargestChunk = kGiB;

}  // namespace

size_t Heap::alignment_for(size_t bytes) noexcept {
  return bytes < kCacheLine ? alignof(std::max_align_t) : kCacheLine;
}

std::span<std::byte> Heap::next_chunk(std::span<std::byte> memory, size_t extent) noexcept {
  const std::span rest = memory.subspan(extent);
  return rest.first(std::min(std::clamp(extent, kFirstChunk, kLargestChunk), rest.size()));
}

Heap::Heap(std::span<std::byte> memory, size_t max_alignment, AddressMap& addresses,
           coll::Team& world, OnGrowth on_growth)
    : memory_(memory),
      max_alignment_(max_alignment),
      addresses_(addresses),
      world_(world),
      on_growth_(std::move(on_growth)),
      allocator_(memory.size()) {}

void* Heap::allocate(size_t bytes, size_t alignment, Contents contents) {
  debug::meet_quietly_as("allocate", world_, debug::argument("size", bytes),
                         debug::argument("alignment", alignment));
  const size_t dirty_end = ever_used_;
  const std::optional<size_t> offset = reserve(bytes, alignment);
  if (offset && contents == Contents::kZero && *offset < dirty_end) {
    std::memset(&memory_[*offset], 0, std::min(bytes, dirty_end - *offset));
  }
  world_.barrier();
  return offset ? &memory_[*offset] : nullptr;
}

void* Heap::reallocate(void* block, size_t bytes) {
  const auto [offset, old_bytes] = offset_and_size(block);
  debug::meet_quietly_as("reallocate", world_, debug::argument("ptr at offset", offset),
                         debug::argument("size", bytes));
  world_.barrier();
  void* result = nullptr;
  if (allocator_.resize(offset, bytes)) {
    if (extend_to(offset + bytes)) {
      result = block;
      debug::tell(&debug::Mode::allocated, offset, bytes);
    } else {
      allocator_.resize(offset, old_bytes);
    }
  } else if (const std::optional<size_t> moved = reserve(bytes, 1)) {
    result = std::memcpy(&memory_[*moved], block, old_bytes);
    allocator_.release(offset);
    debug::tell(&debug::Mode::released, offset);
  }
  world_.barrier();
  return result;
}

void Heap::release(void* block) {
  const size_t offset = offset_and_size(block).first;
  debug::meet_quietly_as("free", world_, debug::argument("ptr at offset", offset));
  allocator_.release(offset);
  world_.barrier();
  debug::tell(&debug::Mode::released, offset);
}

std::optional<size_t> Heap::reserve(size_t bytes, size_t alignment) {
  if (alignment > max_alignment_) return std::nullopt;
  const auto offset = allocator_.allocate(bytes, std::max(alignment, alignment_for(bytes)));
  if (!offset) return std::nullopt;
  if (!extend_to(*offset + bytes)) {
    allocator_.release(*offset);
    return std::nullopt;
  }
  debug::tell(&debug::Mode::allocated, *offset, bytes);
  return offset;
}

bool Heap::extend_to(size_t end) {
  while (extent_ < end) {
    const std::span chunk = next_chunk(memory_, extent_);
    const bool failed = !world_.router().register_memory({Segment::kHeap, extent_}, chunk);
    if (world_.greatest({failed ? 1 : 0, 0, 0})[0] != 0) return false;
    include_in_core_dumps(chunk, true);
    extent_ += chunk.size();
    addresses_.resize(Segment::kHeap, extent_);
    on_growth_(extent_);
  }
  ever_used_ = std::max(ever_used_, end);
  return true;
}

std::pair<size_t, size_t> Heap::offset_and_size(const void* block) const {
  const auto where = addresses_.find(block, 1, Access::kWrite);
  if (!where || where->segment != Segment::kHeap) {
    throw Error("ptr {} is not in the symmetric heap", block);
  }
  const auto size = allocator_.size_of(where->offset);
  if (!size) {
    throw Error("ptr {} is not the start of a live block; it may have been freed already", block);
  }
  return {where->offset, *size};
}

}  // namespace pgas
