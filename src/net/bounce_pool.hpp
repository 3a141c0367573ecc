#pragma once

#include <sys/mman.h>

#include <vector>

#include "core/os/mapping.hpp"
#include "net/driver.hpp"
#include "net/quota.hpp"

namespace pgas::net {

// Registered buffers of one size, for an adapter that cannot reach the program's private memory.
class BouncePool {
 public:
  BouncePool(Adapter& adapter, size_t buffer_bytes, size_t count)
      : memory_(Mapping::anonymous(buffer_bytes * count)),
        region_(adapter.register_memory(memory_.bytes(), MemoryAccess::kLocalWrite)),
        count_(count) {
    // On an old kernel a fork would make these copy-on-write, and leave the adapter with the copy.
    madvise(memory_.data(), memory_.size(), MADV_DONTFORK);
    for (size_t index = 0; index < count; ++index) {
      free_.push_back(memory_.data() + index * buffer_bytes);
    }
  }

  const MemoryRegion& region() const noexcept { return region_; }
  bool has_room(bool for_bulk) const noexcept { return quota_.has_room(for_bulk, count_); }

  std::byte* take(bool for_bulk) noexcept {
    quota_.take(for_bulk);
    std::byte* buffer = free_.back();
    free_.pop_back();
    return buffer;
  }
  void give_back(bool for_bulk, std::byte* buffer) {
    quota_.give_back(for_bulk);
    free_.push_back(buffer);
  }

 private:
  Mapping memory_;
  MemoryRegion region_;
  size_t count_;
  Quota quota_;
  std::vector<std::byte*> free_;
};

}  // namespace pgas::net
