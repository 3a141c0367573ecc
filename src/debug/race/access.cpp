#include "debug/race/access.hpp"

#include <algorithm>

namespace pgas::debug::race {
namespace {

using enum Access::Kind;
using enum Access::Role;
using enum Key::Fact;

template <class T>
bool equal_or_any(T one, T other) noexcept {
  return one == other || one == T{} || other == T{};
}

bool is_put_or_atomic(const Access& access) noexcept {
  return access.role == kTarget && access.kind != kRead;
}

// A fence also orders the stores that follow it, whatever its context.
bool is_behind_fences_of(const Access& access, Lane lane) noexcept {
  if (access.role == kProgram) return access.writes();
  return is_put_or_atomic(access) && access.lane == lane;
}

bool conflicts_with_a_watch(const Access& access) noexcept {
  return access.kind == kWrite && access.role == kTarget;
}

}  // namespace

bool conflict(const Access& one, const Access& other) noexcept {
  if (!one.writes() && !other.writes()) return false;
  if (one.is_intended || other.is_intended) return false;
  // A race between the loads and stores of one process is for ThreadSanitizer to find.
  if (one.role == kProgram && other.role == kProgram && one.thread.pe == other.thread.pe)
    return false;
  if (one.kind == kWatch || other.kind == kWatch)
    return conflicts_with_a_watch(one) || conflicts_with_a_watch(other);
  return !one.is_atomic() || !other.is_atomic() ||
         !equal_or_any(one.atomic_type, other.atomic_type) ||
         !equal_or_any(one.domain, other.domain);
}

bool starts_before(const Event& earlier, const Event& later, Certainty certainty) noexcept {
  return earlier.thread == later.thread ||
         later.clock().at({earlier.thread, kRan}).*certainty >= earlier.time;
}

bool is_complete(const Access& access, const Clock& clock, Certainty certainty) noexcept {
  const auto knows = [&](Key::Fact fact, Lane lane, int target) {
    return lane != kNoLane &&
           clock.at({access.thread, fact, lane, target}).*certainty >= access.time;
  };
  const bool is_source = access.role == kSource;
  return knows(kComplete, access.lane, Key::kAllPes) ||
         knows(kComplete, access.lane, access.peer) ||
         knows(kComplete, access.request, Key::kAllPes) ||
         ((is_source || is_put_or_atomic(access)) && knows(kDelivered, access.lane, access.peer)) ||
         (is_source && access.has_signal && knows(kSignalled, access.lane, access.peer));
}

bool ends_before(const Event& earlier, const Event& later, int owner,
                 Certainty certainty) noexcept {
  if (!earlier.is_open) return starts_before(earlier, later, certainty);
  const Clock& clock = later.clock();
  if (is_complete(earlier, clock, certainty)) return true;
  if (earlier.landing && *earlier.landing != 0 &&
      clock.at(Key::landed_on(owner, *earlier.landing)).*certainty >= *earlier.landing) {
    return true;
  }
  return is_put_or_atomic(earlier) && earlier.thread.pe == later.thread.pe &&
         is_behind_fences_of(later, earlier.lane) &&
         clock.at({earlier.thread, kFenced, earlier.lane}).*certainty >= earlier.time;
}

bool supersedes(const Access& later, const Access& earlier, bool ordered) noexcept {
  const bool alike = later.kind == earlier.kind && later.atomic_type == earlier.atomic_type &&
                     later.domain == earlier.domain;
  if (ordered) {
    // A load or a store hides no call, as it conflicts with less.
    if (later.role == kProgram && earlier.role != kProgram && !later.writes()) return false;
    return alike || later.kind >= kWordWrite || (later.kind == kRead && !earlier.writes());
  }
  // Whatever completes the later one of these completes the earlier one too.
  return alike && later.thread == earlier.thread && later.role == earlier.role &&
         later.lane == earlier.lane && later.peer == earlier.peer &&
         later.is_open == earlier.is_open && later.has_signal == earlier.has_signal;
}

bool learn_deliveries(const Access& access, const Clock& fences, int owner, Clock& clock) {
  bool changed = false;
  for (const auto& [key, times, site] : fences.entries_of(access.thread.pe)) {
    if (key.fact() == kFenced && is_behind_fences_of(access, key.lane()))
      changed |= clock.raise({key.thread(), kDelivered, key.lane(), owner}, times);
  }
  return changed;
}

bool learn_from(const Event& flag, int owner, Clock& clock) {
  const Times time{flag.time, flag.time};
  bool changed = learn_deliveries(flag, flag.clock(), owner, clock);
  changed |= clock.raise({flag.thread, kRan}, time, flag.site);
  if (flag.has_signal) changed |= clock.raise({flag.thread, kSignalled, flag.lane, owner}, time);
  if (flag.landing)
    changed |= clock.raise(Key::landed_on(owner, *flag.landing), {*flag.landing, *flag.landing});
  changed |= clock.join(flag.clock());
  clock.lamport = std::max(clock.lamport, flag.lamport);
  return changed;
}

}  // namespace pgas::debug::race
