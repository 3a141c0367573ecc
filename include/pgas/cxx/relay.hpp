// Resumes coroutines that await each other one after another. Nested, a long chain of them would
// overflow the stack, and GCC makes the language's own hand-over a jump only when it optimizes.
#pragma once

#include <coroutine>
#include <utility>

namespace pgas::detail {

class Relay {
 public:
  // Resumes the coroutine, and then each one that is handed over.
  static void run(std::coroutine_handle<> coroutine) noexcept {
    const bool outer = std::exchange(running_, true);
    for (; coroutine; coroutine = std::exchange(next_, nullptr)) coroutine.resume();
    running_ = outer;
  }

  // For a coroutine that has ended, and so is about to return to run().
  static void hand_over(std::coroutine_handle<> coroutine) noexcept {
    if (!running_ || next_) return run(coroutine);
    next_ = coroutine;
  }

 private:
  static inline constinit thread_local bool running_ = false;
  static inline constinit thread_local std::coroutine_handle<> next_;
};

}  // namespace pgas::detail
