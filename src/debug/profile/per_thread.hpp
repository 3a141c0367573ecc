#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

namespace pgas::debug {

// A T for each thread that asks, so that threads do not contend as they record. Only one
// PerThread<T> may exist at a time.
template <class T>
class PerThread {
 public:
  template <class Change>
  void change_own(Change change) {
    if (own_.generation != generation_) [[unlikely]] {
      const std::lock_guard lock(mutex_);
      own_ = {generation_, &all_.emplace_back()};
    }
    const std::lock_guard lock(own_.part->mutex);
    change(own_.part->value);
  }

  // The other threads may still be in the library. The caller's own lock is left out, as a signal
  // handler may have interrupted its holder.
  template <class Change>
  void change_each(Change change) {
    const std::lock_guard lock(mutex_);
    for (Part& part : all_) {
      std::unique_lock part_lock(part.mutex, std::defer_lock);
      if (own_.generation != generation_ || own_.part != &part) part_lock.lock();
      change(part.value);
    }
  }

 private:
  struct Part {
    std::mutex mutex;
    T value{};
  };

  struct Link {
    uint64_t generation;
    Part* part;
  };

  static inline constinit std::atomic<uint64_t> generations_ = 0;
  static inline constinit thread_local Link own_{};

  uint64_t generation_ = ++generations_;
  std::mutex mutex_;
  std::deque<Part> all_;
};

}  // namespace pgas::debug
