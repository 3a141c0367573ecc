#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>

#include "core/counters.hpp"

namespace pgas::debug {

// Knows whether this PE is recording, and sums the phases in which it has been. Thread-safe.
class Stopwatch {
 public:
  struct Reading {
    std::chrono::nanoseconds time{};
    std::array<uint64_t, kCounterNames.size()> counters{};
  };

  // It starts out running.
  explicit Stopwatch(const Counters& counters) : counters_(counters) {}

  // Since the start, pauses included.
  std::chrono::nanoseconds now() const noexcept { return Clock::now() - start_; }

  bool is_running() const noexcept { return running_.load(std::memory_order_relaxed); }

  void set_running(bool running) {
    const std::lock_guard lock(mutex_);
    switch_to(running && !stopped_);
  }

  void stop_for_good() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    switch_to(false);
  }

  // After stop_for_good().
  const Reading& total() const noexcept { return total_; }

 private:
  using Clock = std::chrono::steady_clock;

  // A phase takes the present reading off the total as it starts, and adds it as it ends.
  void switch_to(bool running) {
    if (running_.exchange(running) == running) return;
    total_.time += running ? -now() : now();
    for (size_t index = 0; index < kCounterNames.size(); ++index) {
      const uint64_t count = (counters_.*kCounterNames[index].counter).get();
      total_.counters[index] += running ? -count : count;
    }
  }

  const Counters& counters_;
  const Clock::time_point start_ = Clock::now();
  std::atomic<bool> running_ = true;
  std::mutex mutex_;
  bool stopped_ = false;
  Reading total_;
};

}  // namespace pgas::debug
