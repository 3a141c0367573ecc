#pragma once

#include <list>
#include <mutex>

#include "coll/group.hpp"
#include "core/progress/biased_mutex.hpp"

namespace pgas::coll {

// The group of the deprecated collectives. It takes no team's slot and no agreement: its symmetric
// memory is the caller's pSync, and calls match by where that lies.
class ActiveSet final : public Group {
 public:
  ActiveSet(const Setup& setup, PeSet members) : Group(setup, members) {}

  void use(Location sync) noexcept {
    constexpr uint64_t kNoTeam = uint64_t{1} << (Executor::kKeyBits - 1);
    bind(sync, kNoTeam | sync.offset / sizeof(long) * 2 | (sync.segment == Segment::kHeap ? 1 : 0));
  }
};

// Keeps the active sets that were used last, to spare working out their levels again. PEs need not
// keep the same ones. Any thread may use it, and two that use one set at once each get their own.
class ActiveSets {
 public:
  static constexpr size_t kMostKept = 16;

  // An active set for the length of one call.
  class Lease {
   public:
    Lease(ActiveSets& cache, const PeSet& members, Location sync) : cache_(cache) {
      cache.take(members, taken_);
      taken_.front().use(sync);
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { cache_.give_back(taken_); }

    Group& group() noexcept { return taken_.front(); }

   private:
    ActiveSets& cache_;
    std::list<ActiveSet> taken_;
  };

  explicit ActiveSets(const Setup& setup) noexcept : setup_(setup) {}

 private:
  void take(const PeSet& members, std::list<ActiveSet>& taken) {
    std::unique_lock lock(mutex_);
    const auto kept = std::ranges::find_if(
        idle_, [&](const ActiveSet& set) { return set.members().strided() == members; });
    if (kept != idle_.end()) return taken.splice(taken.end(), idle_, kept);
    lock.unlock();
    taken.emplace_back(setup_, members);
  }

  void give_back(std::list<ActiveSet>& taken) noexcept {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), taken);
    if (idle_.size() > kMostKept) idle_.pop_back();
  }

  const Setup& setup_;
  BiasedMutex mutex_;
  std::list<ActiveSet> idle_;  // The latest first.
};

}  // namespace pgas::coll
