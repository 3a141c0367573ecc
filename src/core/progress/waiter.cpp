#include "core/progress/waiter.hpp"

#include <sched.h>

#include <algorithm>

namespace pgas {
namespace {

using namespace std::chrono_literals;

constexpr auto kYieldFor = 1ms;

// A sleep lasts at most the time already waited, divided by this.
constexpr int kWaitedPerSleep = 16;

}  // namespace

void Waiter::yield() noexcept { sched_yield(); }

void Waiter::Backoff::stay_awake() {
  if (waiter_.check_job_ != nullptr) waiter_.check_job_();
  waiter_.give_way();
  reset();
}

void Waiter::Backoff::yield_or_sleep() {
  if (waiter_.check_job_ != nullptr) waiter_.check_job_();
  const auto now = Clock::now();
  if (!idle_since_) idle_since_ = now;
  const std::chrono::nanoseconds waited = now - *idle_since_;
  if (waited < kYieldFor) return yield();
  if (!ticket_) {
    if (waiter_.stall_observer_ != nullptr && aim_ == Aim::kProgram) {
      shown_waiting_ = true;
      waiter_.stall_observer_->keep_waiting();
    }
    ticket_ = waiter_.arm();  // The caller tests its condition again before we sleep.
  } else {
    waiter_.wake_word_.sleep(
        *ticket_, std::min<std::chrono::nanoseconds>(waited / kWaitedPerSleep, kLongestSleep));
    ticket_.reset();
  }
}

}  // namespace pgas
