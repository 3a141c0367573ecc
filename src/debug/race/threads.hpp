// The synchronization between a PE's threads. These calls do nothing within the library.
#pragma once

#include <cerrno>

#include "debug/race/turn.hpp"

namespace pgas::debug::race {

// Whether what the calling thread does now is the program's doing, and a detector runs.
inline bool is_in_the_program() noexcept {
  return Detector::is_running() && !ThreadState::is_busy && !ThreadState::is_in_a_signal_handler &&
         (CallFrame::current() == nullptr || am::Callback::running());
}

// A hook may come between a system call and the program's look at errno.
class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = value_; }

 private:
  int value_ = errno;
};

template <class Body>
void take_turn_for_the_program(Body body, Turn::Newcomer newcomer = Turn::Newcomer::kStranger) {
  if (!is_in_the_program()) return;
  const KeptErrno kept;
  Turn::take(body, newcomer);
}

// The calling thread is about to start others.
void expect_threads();

// An object is named by any number, such as its address.
void release_to(uintptr_t object, Turn::Newcomer newcomer = Turn::Newcomer::kIgnored);
void acquire_from(uintptr_t object, Turn::Newcomer newcomer = Turn::Newcomer::kIgnored);

// The calling thread is at a barrier for as long as this lives.
class AtBarrier {
 public:
  explicit AtBarrier(uintptr_t barrier);
  AtBarrier(const AtBarrier&) = delete;
  AtBarrier& operator=(const AtBarrier&) = delete;
  ~AtBarrier();

 private:
  uintptr_t barrier_;
  std::shared_ptr<Clock> round_;
};

// It releases to the object that is named by pthread_self().
void end_this_thread();

}  // namespace pgas::debug::race
