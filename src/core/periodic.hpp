#pragma once

#include <chrono>

namespace pgas {

// A timer that is due at most once in a period. Periods that it has missed are not made up for.
class Periodic {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Periodic(std::chrono::milliseconds period) noexcept : period_(period) {}

  bool is_due() noexcept {
    const Clock::time_point now = Clock::now();
    if (now - last_ < period_) return false;
    last_ = now;
    return true;
  }

 private:
  std::chrono::milliseconds period_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace pgas
