#include "core/waiter.hpp"

#include <sched.h>

#include <algorithm>

namespace pgas {
namespace {

using namespace std::chrono_literals;

constexpr auto kYieldFor = 1ms;

// A plain store wakes nobody, so a sleep is short: a fixed share of the time already waited.
constexpr int kWaitedPerSleep = 16;
constexpr std::chrono::nanoseconds kLongestSleep = 2ms;

}  // namespace

void Waiter::yield() noexcept { sched_yield(); }

void Waiter::Backoff::pause() {
  if (waiter_.hooks_.check_job) waiter_.hooks_.check_job();
  if (waiter_.poll()) {
    idle_since_.reset();
    ticket_.reset();
    return;
  }
  const auto now = std::chrono::steady_clock::now();
  if (!idle_since_) idle_since_ = now;
  const std::chrono::nanoseconds waited = now - *idle_since_;
  if (waited < kYieldFor) {
    yield();
  } else if (!ticket_) {
    ticket_ = waiter_.wake_word_.arm();  // The caller looks once more before we sleep.
  } else {
    waiter_.wake_word_.sleep(*ticket_, std::min(waited / kWaitedPerSleep, kLongestSleep));
    ticket_.reset();
  }
}

}  // namespace pgas
