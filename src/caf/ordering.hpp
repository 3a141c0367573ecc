#pragma once

#include <shmem.h>

#include <atomic>

#include "caf/messages.hpp"
#include "caf/pending_puts.hpp"

namespace pgas::caf {

// Gives transfers the order that Fortran promises, with as few fences and quiets as will do. An
// image's overlapping accesses take effect in program order, and a segment's accesses are complete
// before another image learns that the segment has ended.
//
// Only the thread that started the runtime keeps track of its puts. Any other completes each one.
class Ordering {
 public:
  Ordering(Messages& messages, bool all_is_mapped)
      : messages_(messages), all_is_mapped_(all_is_mapped), puts_(shmem_n_pes()) {
    is_main_thread_ = true;
  }

  static bool in_main_thread() noexcept { return is_main_thread_; }

  // Runs `put`, which writes within `range` of `pe`, and need not complete.
  template <class Put>
  void write(int pe, Range range, Put put) {
    if (!in_main_thread()) [[unlikely]] {
      complete();
      put();
      return shmem_quiet();
    }
    messages_.complete();
    if (!puts_.has_room()) quiet();
    if (puts_.overlaps(pe, range)) shmem_fence();
    puts_.add(pe, range);
    written_.add(pe);
    put();
  }

  // Call before a get, or an atomic that fetches.
  void before_read(int pe, Range range) {
    messages_.complete();
    if (!in_main_thread() || puts_.overlaps(pe, range)) quiet();
  }

  // Call before a message that may access any memory of its target.
  void before_message() {
    if (!in_main_thread() || !written_.empty()) quiet();
  }

  // Ends a segment: all that the image has written is then in place.
  void complete();

  // As complete(), for a segment that ends with a collective, which orders loads and stores itself.
  void before_collective() {
    messages_.complete();
    if (!all_is_mapped_) quiet();
  }

  // These end a segment too, but only as far as `pe` can tell from the signal that follows.
  void before_sync(int pe);
  void before_event_post(int pe);

  // Changes whenever this image may begin to see the writes of others.
  uint64_t segment() const noexcept { return segment_.load(std::memory_order_relaxed); }
  void begin_segment() noexcept { segment_.store(segment() + 1, std::memory_order_relaxed); }

 private:
  // Tells only whether there are no images, one, or several.
  class Targets {
   public:
    void add(int pe) noexcept { pe_ = at_most(pe) ? pe : kSeveral; }
    bool empty() const noexcept { return pe_ == kNone; }
    bool at_most(int pe) const noexcept { return empty() || pe_ == pe; }

   private:
    static constexpr int kNone = -1;
    static constexpr int kSeveral = -2;

    int pe_ = kNone;
  };

  void quiet();
  void order_before_signal(bool fence_will_do);

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool is_main_thread_ =
      false;

  Messages& messages_;
  bool all_is_mapped_;
  std::atomic<uint64_t> segment_ = 1;
  Targets written_;
  Targets posted_;  // The targets of EVENT POST, which another EVENT POST need not wait for.
  PendingPuts puts_;
};

}  // namespace pgas::caf
