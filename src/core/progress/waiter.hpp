#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <optional>
#include <utility>

#include "core/progress/spin.hpp"
#include "core/progress/wake_word.hpp"

namespace pgas {

// Work that a waiting thread does meanwhile.
class ProgressSource {
 public:
  // Never runs the program's code, and never waits. Returns whether anything happened.
  virtual bool poll() = 0;
  // As poll(), but it may also run the program's handlers and callbacks.
  virtual bool dispatch() { return poll(); }
  // A thread is about to sleep on the PE's wake word, so whatever arrives should wake it.
  virtual void prepare_to_sleep() {}

 protected:
  ~ProgressSource() = default;
};

// The one routine that waits: it polls, spins briefly, yields, then sleeps on the PE's wake word.
class Waiter {
 public:
  using Clock = std::chrono::steady_clock;

  // Each call comes from the thread that waits.
  class Observer {
   public:
    // Called around each stretch in which a wait finds nothing to do.
    virtual void begin_idling() noexcept = 0;
    virtual void end_idling() noexcept = 0;

   protected:
    ~Observer() = default;
  };

  // Called by a thread in until(), once that thread has been idle for long enough to sleep.
  class StallObserver {
   public:
    // keep_waiting() follows each idle round, and stop_waiting() ends the wait.
    virtual void keep_waiting() = 0;
    virtual void stop_waiting() noexcept = 0;

   protected:
    ~StallObserver() = default;
  };

  // Has another thread do the polling while no thread of the program waits.
  class Deputy {
   public:
    virtual void wait_begins() = 0;
    virtual void wait_ends() = 0;

   protected:
    ~Deputy() = default;
  };

  // A plain store wakes nobody, so no sleep is longer than this.
  static constexpr std::chrono::milliseconds kLongestSleep{10};

  // An oversubscribed PE shares its cores or its CPU quota with other PEs, so spinning would only
  // keep them out. `check_job` runs on every round after the spinning, and does not return if the
  // job is over. `run_other_tasks` runs on every idle round, and returns true to keep the thread
  // from sleeping.
  Waiter(WakeWord& wake_word, bool oversubscribed, void (*check_job)() = nullptr,
         bool (*run_other_tasks)() = nullptr) noexcept
      : wake_word_(wake_word),
        oversubscribed_(oversubscribed),
        check_job_(check_job),
        run_other_tasks_(run_other_tasks) {}

  // Does nothing if the source is there already. Other threads may be waiting, and may poll it at
  // once. `source` must live until they have stopped.
  void add(ProgressSource& source) noexcept {
    for (auto& place : sources_) {
      ProgressSource* found = place.load(std::memory_order_acquire);
      if (found == nullptr && place.compare_exchange_strong(found, &source)) return;
      if (found == &source) return;
    }
    std::terminate();
  }

  // Set these three only while no thread waits.
  void set_deputy(Deputy* deputy) noexcept { deputy_ = deputy; }
  void show_stalls_to(StallObserver* observer) noexcept { stall_observer_ = observer; }
  void show_to(Observer* observer) noexcept { observer_ = observer; }

  // The first half of a sleep, as in WakeWord.
  WakeWord::Ticket arm() const {
    const WakeWord::Ticket ticket = wake_word_.arm();
    for_each_source([](ProgressSource& source) {
      source.prepare_to_sleep();
      return false;
    });
    return ticket;
  }

  bool oversubscribed() const noexcept { return oversubscribed_; }
  WakeWord& wake_word() const noexcept { return wake_word_; }

  // Waits for another PE's program, and so runs handlers, even if there is no need to wait. No wait
  // calls `ready` again once it has returned true.
  template <class Ready>
  void until(Ready ready) {
    repeat(
        Aim::kProgram, [this] { return dispatch(); }, ready);
  }

  // Waits for something that needs no handler to run.
  template <class Ready>
  void poll_until(Ready ready) {
    if (!ready())
      repeat(
          Aim::kLibrary, [this] { return poll(); }, ready);
  }

  // For a thread that is about to send what it will then wait for, as the answer may come at once.
  void announce_wait() const {
    if (deputy_ != nullptr) deputy_->wait_begins();
  }

  // One round of until(), for a test that the program is likely to repeat.
  template <class Ready>
  bool test(Ready ready) {
    const bool moved = dispatch();
    if (ready()) return end_wait(), true;
    if (!moved) give_way();
    return false;
  }

  // Waits a moment at most, does no other work, and returns whether `ready` came true.
  template <class Ready>
  bool spin_until(Ready ready, int spins) const {
    return pgas::spin_until(ready, oversubscribed_ ? 0 : spins);
  }

  // The work of one round of until(), and of poll_until(). They return whether anything happened.
  bool dispatch() const {
    return for_each_source([](ProgressSource& source) { return source.dispatch(); });
  }
  bool poll() const {
    return for_each_source([](ProgressSource& source) { return source.poll(); });
  }

  void give_way() const noexcept {
    if (oversubscribed_) yield();
  }

 private:
  static constexpr int kSpins = 1000;
  // A round that polls a network takes far longer, and a deputy may be waiting for this core.
  static constexpr int kSpinsBesideDeputies = 128;

  // Who must act to end a wait.
  enum class Aim : uint8_t { kProgram, kLibrary };

  class Backoff {
   public:
    Backoff(const Waiter& waiter, Aim aim) noexcept : waiter_(waiter), aim_(aim) { reset(); }
    Backoff(const Backoff&) = delete;
    Backoff& operator=(const Backoff&) = delete;
    ~Backoff() {
      end_idling();
      if (shown_waiting_) [[unlikely]]
        waiter_.stall_observer_->stop_waiting();
    }

    void reset() noexcept {
      end_idling();
      spins_ = waiter_.oversubscribed_      ? 0
               : waiter_.deputy_ != nullptr ? kSpinsBesideDeputies
                                            : kSpins;
      idle_since_.reset();
      ticket_.reset();
    }

    void pause() {
      if (waiter_.run_other_tasks_ != nullptr && waiter_.run_other_tasks_()) return stay_awake();
      if (waiter_.observer_ != nullptr && !std::exchange(shown_idling_, true)) [[unlikely]]
        waiter_.observer_->begin_idling();
      if (spins_ == 0) return yield_or_sleep();
      --spins_;
      relax();
    }

   private:
    void yield_or_sleep();
    void stay_awake();
    void end_idling() noexcept {
      if (std::exchange(shown_idling_, false)) [[unlikely]]
        waiter_.observer_->end_idling();
    }

    const Waiter& waiter_;
    Aim aim_;
    bool shown_idling_ = false;
    bool shown_waiting_ = false;
    int spins_ = 0;
    std::optional<Clock::time_point> idle_since_;
    std::optional<WakeWord::Ticket> ticket_;
  };

  template <class Work, class Ready>
  void repeat(Aim aim, Work work, Ready& ready) {
    announce_wait();
    for (Backoff backoff(*this, aim);;) {
      const bool moved = work();
      if (ready()) return end_wait();
      moved ? backoff.reset() : backoff.pause();
    }
  }

  void end_wait() const {
    if (deputy_ != nullptr) deputy_->wait_ends();
  }

  template <class Work>
  bool for_each_source(Work work) const {
    bool moved = false;
    for (const auto& place : sources_) {
      ProgressSource* source = place.load(std::memory_order_acquire);
      if (source == nullptr) break;
      moved |= work(*source);
    }
    return moved;
  }

  static void yield() noexcept;

  WakeWord& wake_word_;
  bool oversubscribed_;
  void (*check_job_)();
  bool (*run_other_tasks_)();
  Deputy* deputy_ = nullptr;
  Observer* observer_ = nullptr;
  StallObserver* stall_observer_ = nullptr;
  std::array<std::atomic<ProgressSource*>, 4> sources_{};  // Null from the first free place on.
};

}  // namespace pgas
