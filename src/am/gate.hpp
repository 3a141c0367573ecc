#pragma once

#include <atomic>

#include "core/progress/biased_mutex.hpp"

namespace pgas::am {

// The lock on a PE's messaging. It is never held while waiting, or while the program's code runs.
class Gate : public BiasedMutex {
 public:
  // For SHMEM_THREAD_MULTIPLE, while no other thread is in the library.
  void admit_threads() noexcept { threaded_ = true; }
  bool threaded() const noexcept { return threaded_.load(std::memory_order_relaxed); }

  // Call with the gate held. The next poll cannot be skipped, as it may be the last for long.
  void owe_poll() noexcept { poll_owed_.store(true, std::memory_order_relaxed); }

  // Locks, or returns false if another thread is inside and nothing is gained by queueing.
  bool enter_to_poll() {
    if (!threaded() || poll_owed_.load(std::memory_order_relaxed)) {
      lock();
    } else if (!try_lock()) {
      return false;
    }
    poll_owed_.store(false, std::memory_order_relaxed);
    return true;
  }

 private:
  std::atomic<bool> threaded_ = false;
  std::atomic<bool> poll_owed_ = false;
};

// Unlocks the held gate while the program's code runs in this thread.
class Callback {
 public:
  explicit Callback(Gate& gate) : gate_(gate) {
    gate_.unlock();
    running_ = true;
  }
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback() {
    running_ = false;
    gate_.lock();
  }

  static bool running() noexcept { return running_; }

 private:
  // The general model of thread-local storage would cost a call on every send.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool running_ = false;

  Gate& gate_;
};

}  // namespace pgas::am
