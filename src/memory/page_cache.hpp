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
// Pages go back at once. But a program that has just had to fault them in again is likely to be in
// a loop, so from then on as much as that stays for up to a second. Any thread may call anything.
class PageCache {
 public:
  using OnReturn = std::function<void(Interval)>;

  static constexpr std::chrono::milliseconds kLongestStay{1000};

  // `budget` may be null. `cpus` are for its thread. Unless it `may_return` pages, each stays the
  // page that it is.
  PageCache(std::span<std::byte> memory, bool may_return, const MemoryBudget* budget,
            const cpu_set_t& cpus, OnReturn on_return)
      : memory_(memory),
        may_return_(may_return),
        budget_(budget),
        cpus_(cpus),
        on_return_(std::move(on_return)) {}

  // These take whole huge pages: ones that hold a block again, and ones that no longer hold any.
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
  bool may_return_;
  const MemoryBudget* budget_;
  cpu_set_t cpus_;
  OnReturn on_return_;

  std::mutex mutex_;
  Intervals written_;  // Handed out since it was last given back.
  Intervals young_;    // Kept since the thread's last turn.
  Intervals old_;      // Kept since before that, and so due at its next.
  Intervals just_returned_;
  Clock::time_point returned_at_{};
  size_t worth_keeping_ = 0;
  size_t kept_ = 0;  // As the budget has it.
  std::optional<Thread> thread_;
};

}  // namespace pgas
