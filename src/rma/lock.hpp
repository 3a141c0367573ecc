#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "rma/router.hpp"

namespace pgas {

// A view of one of the program's locks: a queue lock (Mellor-Crummey and Scott) in a symmetric
// 64-bit word that is zero while the lock is free. Waiters are served in order of arrival, and
// each watches only its own memory.
//
// The first half of the word, on one PE, names the last in the queue. The second half, on each PE,
// is that PE's queue node, its "place".
//
// If the job has up to eight PEs, and all map the word, the whole queue fits the first half: four
// bits for each waiter, with the holder's lowest. All watch that, and a handover takes half as many
// trips between caches.
class Lock {
 public:
  Lock(Router& router, Location word) noexcept;

  // To acquire the lock, call join_queue(), and pass the predecessor it returns to await_turn().
  std::optional<int> join_queue();
  void await_turn(std::optional<int> ahead);

  bool try_acquire();
  void release();

 private:
  const void* address() const noexcept { return router_.addresses().local(tail_); }
  std::atomic_ref<uint32_t> own_place() const noexcept;
  bool take_place() const noexcept;
  uint32_t join_short_queue();
  void leave_short_queue();
  [[noreturn]] void refuse_to_release() const;

  Router& router_;
  Location tail_;
  Location place_;
  int home_;
  uint32_t ticket_;  // This PE's number plus one, as zero means nobody.
  bool has_short_queue_;
};

}  // namespace pgas
