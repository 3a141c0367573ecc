#pragma once

#include <functional>
#include <optional>
#include <span>

#include "coll/team.hpp"
#include "core/address_map.hpp"
#include "core/allocator.hpp"

namespace pgas {

// The symmetric heap. Every call is collective over the world, with the standard's barriers.
// Allocation fails, with null, on all PEs or on none.
class Heap {
 public:
  using OnGrowth = std::function<void(size_t bytes)>;

  // `memory` is all that the heap may grow to, and starts on a multiple of `max_alignment`.
  Heap(std::span<std::byte> memory, size_t max_alignment, AddressMap& addresses, coll::Team& world,
       OnGrowth on_growth);

  enum class Contents { kAny, kZero };

  // `bytes` is not zero, and `alignment` is a power of two.
  void* allocate(size_t bytes, size_t alignment, Contents contents);
  void* reallocate(void* block, size_t bytes);
  void release(void* block);

  // The least that a block gets.
  static size_t alignment_for(size_t bytes) noexcept;

  // Chunks double, so a transport has few to register and a small job pins little.
  static std::span<std::byte> next_chunk(std::span<std::byte> memory, size_t extent) noexcept;

 private:
  std::optional<size_t> reserve(size_t bytes, size_t alignment);
  bool extend_to(size_t end);
  std::pair<size_t, size_t> offset_and_size(const void* block) const;

  std::span<std::byte> memory_;
  size_t max_alignment_;
  AddressMap& addresses_;
  coll::Team& world_;
  OnGrowth on_growth_;
  Allocator allocator_;
  size_t extent_ = 0;     // Open to other PEs.
  size_t ever_used_ = 0;  // Beyond this the memory is still zero.
};

}  // namespace pgas
