#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

namespace pgas {

// The memory that the heaps of a node's PEs may use between them. The budget only counts bytes, and
// reserves none. It is thread-safe.
class MemoryBudget {
 public:
  // What the heaps of a host's PEs may use, given the bytes `available` when the job starts.
  static size_t of_host(size_t available, size_t host_pes) noexcept;

  // Lives in memory that the node's PEs share.
  struct Usage {
    std::atomic<size_t> charged;
    std::atomic<size_t> kept;  // Free pages kept resident for reuse. try_charge() ignores them.
  };

  MemoryBudget(size_t limit, Usage& usage) noexcept : limit_(limit), usage_(usage) {}

  bool try_charge(size_t bytes) const noexcept;
  void refund(size_t bytes) const noexcept { usage_.charged -= bytes; }

  void change_kept(size_t from, size_t to) const noexcept { usage_.kept += to - from; }
  size_t room_to_keep() const noexcept { return limit_ - std::min(limit_, resident()); }
  bool is_overdrawn() const noexcept { return resident() > limit_; }

 private:
  size_t resident() const noexcept { return usage_.charged + usage_.kept; }

  size_t limit_;
  Usage& usage_;
};

}  // namespace pgas
