#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

namespace pgas::net {

// Decides whether small operations come so fast that they should wait for each other.
//
// A burst begins when a few operations have spent more time being sent than the program has spent
// between them. No fixed rate would do: a send takes 6 us over TCP and 0.1 us on an adapter, and a
// program that polls its own memory for answers must not be taken for one that streams.
class Burst {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Verdict : uint8_t { kNo, kNotYet, kYes };

  // `hold` is how long a pack waits.
  explicit Burst(Clock::duration hold) noexcept : hold_(hold) {}

  bool is_on() const noexcept { return is_on_; }
  // It changes whenever a burst, or a run of operations that might have become one, is over.
  uint64_t number() const noexcept { return number_; }

  // For an operation that finds no open pack to join. Unless the answer is kYes, it leaves at once,
  // and sent() follows.
  Verdict judge(Clock::time_point now) noexcept {
    if (is_sending_) return Verdict::kNotYet;
    const Clock::duration gap = now - std::exchange(latest_, now);
    if (is_on_ && gap <= 2 * hold_ && still_pays(now)) return Verdict::kYes;
    // A program that had to wait for a nearly empty pack must show more before it is trusted again.
    if (is_on_) window_ = has_paid() ? kLeastWindow : std::min(4 * window_, kMostWindow);
    if (is_on_) restart();
    if (timed_ > 0) between_ += gap;
    const bool has_paused = timed_ > 0 && gap > hold_;
    if (timed_ < window_ && !has_paused) {
      is_sending_ = true;
      return Verdict::kNotYet;
    }
    if (has_paused || between_ >= sending_) {
      restart();
      return Verdict::kNo;
    }
    is_on_ = true;
    reviewed_ = now;
    return Verdict::kYes;
  }

  bool is_timing_a_send() const noexcept { return is_sending_; }
  void sent(Clock::time_point now) noexcept {
    sending_ += now - std::exchange(latest_, now);
    ++timed_;
    is_sending_ = false;
  }

  // So many more operations have been held.
  void count(size_t operations) noexcept { held_ += static_cast<int64_t>(operations); }

  // The program waits for something.
  void end() noexcept {
    if (is_on_ && has_paid()) window_ = kLeastWindow;
    if (!is_on_ && timed_ > 0) window_ = std::max(window_ / 2, kLeastWindow);
    restart();
  }

 private:
  static constexpr int64_t kLeastWindow = 3;
  static constexpr int64_t kMostWindow = 256;

  Clock::duration time_to_send(int64_t operations) const noexcept {
    return operations * sending_ / timed_;
  }
  bool has_paid() const noexcept { return time_to_send(held_) >= hold_; }

  // Whether sending one by one would have taken at least half of the time since the last review.
  bool still_pays(Clock::time_point now) noexcept {
    if (now - reviewed_ < hold_) return true;
    return 2 * time_to_send(held_ - std::exchange(held_at_review_, held_)) >=
           now - std::exchange(reviewed_, now);
  }

  void restart() noexcept {
    is_on_ = is_sending_ = false;
    timed_ = held_ = held_at_review_ = 0;
    sending_ = between_ = {};
    ++number_;
  }

  Clock::duration hold_;
  bool is_on_ = false;
  bool is_sending_ = false;
  uint64_t number_ = 1;
  Clock::time_point latest_;

  int64_t window_ = kLeastWindow;  // How many sends are timed before a verdict.
  int64_t timed_ = 0;
  Clock::duration sending_{};
  Clock::duration between_{};

  int64_t held_ = 0;
  int64_t held_at_review_ = 0;
  Clock::time_point reviewed_;
};

}  // namespace pgas::net
