#pragma once

#include <atomic>
#include <cstddef>

namespace pgas {

// The memory that the heaps of a node's PEs may use between them. It only counts, and sets nothing
// aside. Any thread may call anything.
class MemoryBudget {
 public:
  // What the heaps of a host's PEs may use, if that much is available when the job starts.
  static size_t of_host(size_t available, size_t host_pes) noexcept;

  // `in_use` is in memory that the node's PEs share.
  MemoryBudget(size_t limit, size_t& in_use) noexcept : limit_(limit), in_use_(in_use) {}

  bool try_charge(size_t bytes) const noexcept;
  void refund(size_t bytes) const noexcept { in_use_ -= bytes; }
  size_t left() const noexcept { return limit_ - in_use_; }

 private:
  size_t limit_;
  std::atomic_ref<size_t> in_use_;
};

}  // namespace pgas
