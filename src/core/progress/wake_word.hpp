#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace pgas {

// A word in shared memory that threads of any process can sleep on. All zeros is a valid state.
//
// A sleeper arms it, checks its condition once more, then sleeps on the ticket. Waking is a single
// load while nobody is armed. Unless the condition is stored and loaded in sequentially
// consistent order, a waker can miss a sleeper that is just arming, which then needs its timeout.
class WakeWord {
 public:
  using Ticket = uint32_t;

  Ticket arm() noexcept { return word_.fetch_or(kArmed) | kArmed; }

  // Returns on a wake after arm(), on a signal, or after the timeout.
  void sleep(Ticket ticket, std::chrono::nanoseconds timeout) noexcept;

  void wake() noexcept {
    if ((word_.load() & kArmed) != 0) [[unlikely]]
      wake_sleepers();
  }

 private:
  static constexpr uint32_t kArmed = 1;

  void wake_sleepers() noexcept;

  std::atomic<uint32_t> word_;
};

}  // namespace pgas
