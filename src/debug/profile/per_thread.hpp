#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

namespace pgas::debug {

// A T for each thread that asks, so that recording takes no lock. Only one PerThread<T> may exist
// at a time.
template <class T>
class PerThread {
 public:
  T& own() {
    if (own_.generation != generation_) [[unlikely]] {
      const std::lock_guard lock(mutex_);
      own_ = {generation_, &all_.emplace_back()};
    }
    return *own_.part;
  }

  // Call this only while no other thread is in the library.
  const std::deque<T>& all() const noexcept { return all_; }

 private:
  struct Link {
    uint64_t generation;
    T* part;
  };

  static inline constinit std::atomic<uint64_t> generations_ = 0;
  static inline constinit thread_local Link own_{};

  uint64_t generation_ = ++generations_;
  std::mutex mutex_;
  std::deque<T> all_;
};

}  // namespace pgas::debug
