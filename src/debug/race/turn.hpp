#pragma once

#include "debug/race/detector.hpp"

namespace pgas::debug::race {

// A thread's exclusive use of the detector.
class Turn {
 public:
  // How a thread that has no timeline comes by one.
  enum class Newcomer {
    kStranger,  // Nothing is known of what it follows.
    kExpected,  // The caller will tell what it follows.
    kIgnored,   // It gets none, and no turn.
  };

  // Calls body(turn), unless no detector runs. The thread's earlier loads and stores are judged
  // first. On return, all that the turn has logged is on its way. An error ends the job.
  template <class Body>
  static void take(Body body, Newcomer newcomer = Newcomer::kStranger) {
    if (!Detector::is_running() || ThreadState::is_busy) return;
    // The library's own threads come here too, with locks that the holder of the turn may need.
    if (newcomer == Newcomer::kIgnored && ThreadState::find() == nullptr) return;
    Turn turn;
    if (turn.detector_ == nullptr) return;
    try {
      if (!turn.begin(newcomer)) return;
      body(turn);
      turn.end();
    } catch (const std::exception& error) {
      turn.fail(error);
    }
  }

  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() = default;

  int pe() const noexcept { return detector_->parts_.router.pe(); }
  ThreadState& thread() const noexcept { return *thread_; }
  Timeline& timeline() const noexcept { return *thread_->timeline; }
  Timelines& timelines() const noexcept { return detector_->timelines_; }
  Sites& sites() const noexcept { return detector_->sites_; }
  Objects& objects() const noexcept { return detector_->objects_; }
  Peers& peers() const noexcept { return detector_->peers_; }

  // ---- Accesses ----

  // Fills in the thread's part of an access.
  Access stamp(Access access) const;
  // For an access that has its stamp, to any PE's memory.
  void log(const Range& range, const Access& access);
  // For any address of this process. A site that is a return address is published if need be.
  void touch(Interval bytes, Access access);

  // The memory starts a new life.
  void forget(Interval bytes);
  void mark_as_intended(Interval bytes) const { detector_->reporter_.mark_as_intended(bytes); }
  void give_pointer_to(int pe) const;

  // ---- Order ----

  // The thread has seen the values of these words.
  void observe(std::span<const Range> words);
  void observe(Interval word);
  // The same for a wait or a load, which is an access too.
  void watch(Interval word, const Access& access);

  // For a clock that may have come from another PE.
  void acquire(const Clock& clock);
  void complete(Lane lane, int target = Key::kAllPes) const;
  void complete(const Access& started) const;

  // Others may have turns meanwhile. With kRun, so may this thread's handlers and tasks.
  enum class Handlers { kRun, kHold };
  void await(const Exchange& exchange, Handlers handlers = Handlers::kHold);

 private:
  Turn() {
    exclusion_.emplace();
    detector_ = Detector::running_;
  }

  bool begin(Newcomer newcomer);
  void end();
  [[noreturn]] void fail(const std::exception& error) const;
  void send_all();
  void judge_loads_and_stores();
  EventPointer own_event(const Access& access);
  void judge_own(Interval bytes, const Access& access);
  template <class Ready>
  void wait_until(Handlers handlers, Ready ready);

  struct Exclusion {
    Exclusion() = default;

    Busy busy;
    NoYield no_tasks;
    std::lock_guard<std::mutex> lock{Detector::mutex_};
  };

  std::optional<Exclusion> exclusion_;
  Detector* detector_;
  ThreadState* thread_ = nullptr;
};

}  // namespace pgas::debug::race
