#pragma once

#include <functional>
#include <mutex>

#include "memory/arena.hpp"
#include "memory/memory_checker.hpp"

namespace pgas {

// The memory that this PE allocates alone, and that all PEs can reach. It is thread-safe.
class LocalHeap {
 public:
  static constexpr size_t kMostAlignment = kHugePage;

  // `on_growth` is called when the heap has taken more memory.
  LocalHeap(const Arena::Config& config, std::function<void()> on_growth)
      : addresses_(config.addresses), on_growth_(std::move(on_growth)), arena_(config) {
    if (MemoryChecker::is_present()) checker_.emplace(config.memory);
  }

  // `bytes` is not zero, and `alignment` is a power of two. Returns null if there is no room.
  void* allocate(size_t bytes, size_t alignment);
  void release(void* block);

  PageCache& pages() noexcept { return arena_.pages(); }

 private:
  void take_back(size_t offset);

  const AddressMap& addresses_;
  std::function<void()> on_growth_;
  std::mutex mutex_;
  Arena arena_;
  std::optional<MemoryChecker> checker_;
};

}  // namespace pgas
