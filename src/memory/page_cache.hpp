#pragma once

#include <sched.h>

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "core/intervals.hpp"
#include "core/os/thread.hpp"
#include "memory/memory_budget.hpp"

namespace pgas {

// Gives a heap's free pages back to the system, and knows which of its bytes may not be zero.
//
// Freed pages normally go back at once. But a program that has just had to fault them in again is
// probably in a loop, so from then on that many bytes are cached for up to a second. Thread-safe.
class PageCache {
 public:
  using OnReturn = std::function<void(Interval)>;

  static constexpr std::chrono::milliseconds kLongestStay{1000};

  // `budget` may be null. The aging thread runs on `cpus`. With `pinned`, an adapter may take
  // hold of any page, so a page is discarded only within vacate().
  PageCache(std::span<std::byte> memory, bool pinned, const MemoryBudget* budget,
            const cpu_set_t& cpus, OnReturn on_return)
      : memory_(memory),
        pinned_(pinned),
        budget_(budget),
        cpus_(cpus),
        on_return_(std::move(on_return)) {}

  // occupy() takes whole huge pages that hold a block again, and vacate() those that hold none.
  void occupy(Interval pages);
  void vacate(Interval pages);

  void give_back_all();

  // For the bytes of a new block, which the program may write from now on.
  void hand_out(Interval bytes, bool zeroed);

 private:
  using Clock = std::chrono::steady_clock;

  void give_back(Interval pages);
  void give_back(Intervals& pages);
  void tell_budget() noexcept;
  void age(const std::stop_token& stop);

  std::span<std::byte> memory_;
  bool pinned_;
  const MemoryBudget* budget_;
  cpu_set_t cpus_;
  OnReturn on_return_;

  std::mutex mutex_;
  Intervals written_;  // Bytes handed out since they were last given back.
  Intervals young_;    // Pages cached since the last round of age().
  Intervals old_;      // Pages cached before that round. The next round gives them back.
  Intervals just_returned_;
  Clock::time_point returned_at_{};
  size_t worth_keeping_ = 0;
  size_t kept_ = 0;  // The cached bytes that the budget was last told of.
  std::optional<Thread> thread_;
};

}  // namespace pgas
