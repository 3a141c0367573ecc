#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "core/counters.hpp"

namespace pgas::net {

// Tells whether the program attends to a worker, by polling it, or the service thread must.
//
// Listening to a driver would cost every message a wake-up. So while the program polls, the service
// thread does not listen, and only looks once in a tick whether the program still does. At the end
// of a wait the program *hands over*: it has the service thread listen again at once. One that does
// little but wait is spared that, as messages would slip in between its waits.
class Attendance {
 public:
  using Clock = std::chrono::steady_clock;

  // A look can take 20 us of a core.
  static constexpr std::chrono::nanoseconds kTick = std::chrono::milliseconds(2);

  // ---- For the program's threads. The first two need the worker's lock. ----

  void note_poll() noexcept { note_polls(1); }
  void note_polls_to_come() noexcept { note_polls(kPollsInAnAttendedTick); }

  // The time matters only while the service thread does not listen.
  void note_leaving(Clock::time_point now = kUntimed) noexcept { left_at_ = now; }
  bool wants_handover() const noexcept { return left_at_.load() != kHere && handovers_left_ > 0; }
  void note_handover() noexcept { --handovers_left_; }

  // ---- For the service thread ----

  struct Look {
    bool has_polled;   // Lately. It may have left since.
    bool attends;      // It is polling, or will be before a peer has waited long.
    bool left_unseen;  // It has gone away without a handover.
  };

  // `is_inside` says that a thread of the program has the worker's lock.
  Look look(Clock::time_point now, bool listens, bool is_inside) noexcept {
    const bool has_polled = has_polled_lately(now, listens, is_inside);
    const Clock::time_point left_at = left_at_;
    const bool is_away = !has_polled || now - kAway > left_at;
    const bool is_spared = handovers_left_ <= 0 && !listens;
    if (is_away) {
      handovers_left_ = handovers_;
    } else if (is_spared) {
      handovers_ = std::max(handovers_ - handovers_ / 8, kLeastHandovers);
    }
    return {has_polled, !is_away && (left_at == kHere || !listens), is_away && is_spared};
  }

  // A peer has had to wait for a look, so the program hands over for longer from now on.
  void note_neglect() noexcept {
    handovers_left_ = handovers_ = std::min(8 * handovers_, kMostHandovers);
  }

 private:
  static constexpr uint64_t kPollsInAnAttendedTick = 8;
  // A program that is found to be out for this long hands over at its next few waits.
  static constexpr std::chrono::microseconds kAway{150};
  static constexpr int kLeastHandovers = 8;
  static constexpr int kMostHandovers = 4096;
  static constexpr Clock::time_point kHere = Clock::time_point::max();
  static constexpr Clock::time_point kUntimed = kHere - Clock::duration(1);

  void note_polls(uint64_t count) noexcept {
    polls_.add(count);
    left_at_.store(kHere, std::memory_order_relaxed);
  }

  bool has_polled_lately(Clock::time_point now, bool listens, bool is_inside) noexcept {
    const bool may_be_old = listens && now - seen_at_ > 4 * kTick;  // This thread has slept.
    const bool enough = !may_be_old && polls_.get() - polls_seen_ >= kPollsInAnAttendedTick;
    // One call that sends much may outlast a tick.
    const bool polls = enough || (was_enough_ && is_inside);
    if (!polls && now - seen_at_ < kTick) return was_polling_;
    polls_seen_ = polls_.get();
    seen_at_ = now;
    was_enough_ = enough;
    return was_polling_ = polls;
  }

  Counter polls_;
  std::atomic<Clock::time_point> left_at_ = kHere;
  std::atomic<int> handovers_left_ = 2 * kLeastHandovers;

  // Only for the service thread.
  int handovers_ = 2 * kLeastHandovers;  // What `handovers_left_` is refilled to.
  uint64_t polls_seen_ = 0;
  Clock::time_point seen_at_;
  bool was_enough_ = false;
  bool was_polling_ = false;
};

}  // namespace pgas::net
