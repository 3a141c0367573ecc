#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "core/wake_word.hpp"

namespace pgas {

// The one routine that waits: it polls, spins briefly, yields, then sleeps on the PE's wake word.
class Waiter {
 public:
  struct Hooks {
    // Moves transports along and never runs user code. Returns whether anything happened.
    std::function<bool()> poll;
    // Runs on every round after the spinning. It does not return if the job is over.
    std::function<void()> check_job;
  };

  // A crowded PE shares its cores with other PEs, so spinning would only keep them out.
  Waiter(WakeWord& wake_word, bool crowded) noexcept : wake_word_(wake_word), crowded_(crowded) {}

  void install(Hooks hooks) noexcept { hooks_ = std::move(hooks); }
  bool crowded() const noexcept { return crowded_; }

  // Stops calling `ready` once it has returned true.
  template <class Ready>
  void until(Ready ready) {
    for (int spins = crowded_ ? 0 : kSpins; spins > 0; --spins) {
      if (ready()) return;
      if (!poll()) relax();
    }
    for (Backoff backoff(*this); !ready();) backoff.pause();
  }

  // For a test that came up empty, and that the program is likely to repeat.
  void idle() {
    if (!poll() && crowded_) yield();
  }

 private:
  static constexpr int kSpins = 1000;

  class Backoff {
   public:
    explicit Backoff(Waiter& waiter) noexcept : waiter_(waiter) {}
    void pause();

   private:
    Waiter& waiter_;
    std::optional<std::chrono::steady_clock::time_point> idle_since_;
    std::optional<WakeWord::Ticket> ticket_;
  };

  static void relax() noexcept {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  bool poll() const { return hooks_.poll && hooks_.poll(); }
  static void yield() noexcept;

  WakeWord& wake_word_;
  bool crowded_;
  Hooks hooks_;
};

}  // namespace pgas
