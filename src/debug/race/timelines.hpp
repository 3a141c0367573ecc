// The clocks of a PE's threads, and of the objects through which those threads synchronize.
#pragma once

#include <bitset>
#include <optional>

#include "core/intervals.hpp"
#include "debug/race/access.hpp"

namespace pgas::debug::race {

// One thread's time, and what it knows of the others.
class Timeline {
 public:
  explicit Timeline(ThreadId id) noexcept : id_(id) {}

  ThreadId id() const noexcept { return id_; }
  Time now() const noexcept { return now_; }
  const Clock& clock() const noexcept { return clock_; }
  const std::shared_ptr<const Snapshot>& snapshot();

  void tick() noexcept {
    ++now_;
    flagged_at_.reset();
  }

  // The time of a new access. Any flag may make the present time known to others, but a loop of
  // atomics keeps one time all the same, and so needs one event in the history.
  Time time_for(const Access& access) noexcept;

  // The clock for a thread that synchronizes with this one, by a call at `site`.
  Clock release(SiteId site);

  // Calls edit(clock), which returns whether it has changed the clock.
  template <class Edit>
  bool learn(Edit edit) {
    const bool changed = edit(clock_);
    if (changed) snapshot_.reset();
    return changed;
  }
  bool acquire(const Clock& other) {
    return learn([&](Clock& own) { return own.join(other); });
  }

  bool has_used(Lane lane) const noexcept { return used_lanes_[lane]; }

  Interval stack{};
  int intended_depth = 0;
  bool has_made_a_release_fence = false;
  Clock behind_relaxed_loads;  // What the next acquire fence learns.

 private:
  ThreadId id_;
  Time now_ = 1;
  std::optional<SiteId> flagged_at_;
  std::bitset<256> used_lanes_;
  Clock clock_;
  std::shared_ptr<const Snapshot> snapshot_;
};

// Not thread-safe.
class Timelines {
 public:
  // `is_instrumented` says whether the program was compiled with --race.
  Timelines(int pe, bool is_instrumented) noexcept : pe_(pe), misses_order_(!is_instrumented) {}

  // A thread that ends leaves its timeline to a later one, which thus seems to follow it.
  Timeline& add();
  void retire(Timeline& timeline) { vacant_.push_back(&timeline); }

  // For a thread whose start was not seen, and whose other synchronization may be unseen too.
  void admit_a_stranger(Timeline& timeline);

  // Establishes `fact` for all that `timeline` knows the PE's threads to have started in the lane.
  void establish(Timeline& timeline, Key::Fact fact, Lane lane, int target = Key::kAllPes) const;

  // A new thread may be slow to come for its timeline.
  void expect_another() noexcept { expects_another_ = true; }
  bool has_several() const noexcept { return expects_another_ || all_.size() > 1; }
  bool is_on_a_stack(size_t address) const noexcept;

  // Where order may be missed, each of a thread's calls may follow all that the others have done.
  void before_a_turn(Timeline& timeline);
  void after_a_turn(Timeline& timeline);

  // The clock of a mutex, an atomic variable or the like. Some addresses share one.
  Clock& object_at(uintptr_t address);

  // The clock of a barrier's present round, which ends when the first thread leaves.
  std::shared_ptr<Clock> round_of(uintptr_t barrier);
  void end_round(uintptr_t barrier, const std::shared_ptr<Clock>& round);

 private:
  int pe_;
  bool misses_order_;
  bool expects_another_ = false;
  Deque<Timeline> all_;
  Deque<Timeline*> vacant_;
  Clock all_turns_;
  HashMap<size_t, Clock> objects_;
  HashMap<uintptr_t, std::shared_ptr<Clock>> rounds_;
};

}  // namespace pgas::debug::race
