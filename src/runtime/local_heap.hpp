#pragma once

#include <mutex>
#include <span>

#include "core/allocator.hpp"
#include "core/router.hpp"

namespace pgas {

// The memory that this PE allocates alone, and all can reach. Any thread may call anything.
class LocalHeap {
 public:
  static constexpr size_t kMostAlignment = kHugePage;

  // `memory` is all that it may grow to.
  LocalHeap(std::span<std::byte> memory, AddressMap& addresses, Router& router)
      : memory_(memory), addresses_(addresses), router_(router), allocator_(memory.size()) {}

  // `bytes` is not zero, and `alignment` is a power of two. Returns null if there is no room.
  void* allocate(size_t bytes, size_t alignment);
  void release(void* block);

 private:
  bool extend_to(size_t end);

  std::span<std::byte> memory_;
  AddressMap& addresses_;
  Router& router_;

  std::mutex mutex_;
  Allocator allocator_;
  size_t extent_ = 0;  // Open to other PEs.
};

}  // namespace pgas
