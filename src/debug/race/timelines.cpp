#include "debug/race/timelines.hpp"

#include "core/error.hpp"

namespace pgas::debug::race {
namespace {

using enum Key::Fact;

// So many threads can follow each other before one inherits a timeline.
constexpr size_t kVacantBeforeReuse = 32;

}  // namespace

const std::shared_ptr<const Snapshot>& Timeline::snapshot() {
  if (!snapshot_) snapshot_ = race::make_shared<Snapshot>(clock_);
  return snapshot_;
}

Time Timeline::time_for(const Access& access) noexcept {
  if (flagged_at_ && (!access.is_open || flagged_at_ != access.site)) tick();
  if (access.may_be_a_flag()) flagged_at_ = access.site;
  used_lanes_.set(access.lane).set(access.request);
  return now_;
}

Clock Timeline::release(SiteId site) {
  Clock known = clock_;
  known.raise({id_, kRan}, {now_, now_}, site);
  tick();
  return known;
}

void Timelines::establish(Timeline& timeline, Key::Fact fact, Lane lane, int target) const {
  timeline.learn([&](Clock& clock) {
    bool changed = false;
    for (const Timeline& each : all_) {
      if (!each.has_used(lane)) continue;
      const Times times =
          &each == &timeline ? Times{each.now(), each.now()} : clock.at({each.id(), kRan});
      if (times.maybe != 0) changed |= clock.raise({each.id(), fact, lane, target}, times);
    }
    return changed;
  });
  timeline.tick();
}

Timeline& Timelines::add() {
  if (vacant_.size() > (all_.size() < ThreadId::kMostSlots ? kVacantBeforeReuse : 0)) {
    Timeline& used = *vacant_.front();
    vacant_.pop_front();
    used.tick();
    used.intended_depth = 0;
    return used;
  }
  if (all_.size() == ThreadId::kMostSlots) {
    throw Error("--race can follow at most {} threads of a PE at a time", ThreadId::kMostSlots);
  }
  return all_.emplace_back(
      ThreadId{static_cast<uint32_t>(pe_), static_cast<uint32_t>(all_.size())});
}

void Timelines::admit_a_stranger(Timeline& timeline) {
  misses_order_ = true;
  for (Timeline& other : all_) {
    if (&other != &timeline) all_turns_.join(other.release(0));
  }
}

bool Timelines::is_on_a_stack(size_t address) const noexcept {
  return std::ranges::any_of(all_, [&](const Timeline& timeline) {
    return address - timeline.stack.start < timeline.stack.size();
  });
}

void Timelines::before_a_turn(Timeline& timeline) {
  if (misses_order_ && has_several())
    timeline.learn([&](Clock& clock) { return clock.join_as_possible(all_turns_); });
}

void Timelines::after_a_turn(Timeline& timeline) {
  if (!misses_order_ || !has_several()) return;
  all_turns_.join(timeline.clock());
  all_turns_.raise({timeline.id(), kRan}, {timeline.now(), timeline.now()});
}

Clock& Timelines::object_at(uintptr_t address) {
  constexpr int kBits = 14;
  return objects_[address * 0x9E3779B97F4A7C15 >> (64 - kBits)];
}

std::shared_ptr<Clock> Timelines::round_of(uintptr_t barrier) {
  std::shared_ptr<Clock>& round = rounds_[barrier];
  if (!round) round = race::make_shared<Clock>();
  return round;
}

void Timelines::end_round(uintptr_t barrier, const std::shared_ptr<Clock>& round) {
  const auto present = rounds_.find(barrier);
  if (present != rounds_.end() && present->second == round) rounds_.erase(present);
}

}  // namespace pgas::debug::race
