#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "coll/team.hpp"
#include "debug/modes.hpp"

namespace pgas {

// A context of the program's, which numbers PEs by its team.
struct TeamContext : Context {
  PeSet members;  // For the fast path. Empty unless the team's PEs are evenly spaced.
  const coll::Team* team = nullptr;
};

// Owns the contexts that the program has made. A destroyed one stays, with no members and no team,
// until it is used again, so that a stale handle falls off the fast path and is refused. Under
// PGAS_CHECK none is used again.
class Contexts {
 public:
  TeamContext* create(const coll::Team& team) {
    const std::lock_guard lock(mutex_);
    if (vacant_.empty()) {
      auto added = std::make_unique<TeamContext>();
      // The race detector's log travels in the default context, and nothing may overtake it.
      if (debug::finding_races()) {
        added->flows = team.router().default_context().flows;
      } else {
        team.router().open(*added);
      }
      vacant_.push_back(added.get());
      all_.emplace(vacant_.back(), std::move(added));
    }
    TeamContext* context = vacant_.back();
    vacant_.pop_back();
    context->members = team.members().strided().value_or(PeSet{});
    context->team = &team;
    live_[&team].insert(context);
    return context;
  }

  // Returns false if there is no such context.
  bool destroy(const TeamContext* context) {
    const std::lock_guard lock(mutex_);
    const auto entry = all_.find(context);
    if (entry == all_.end() || context->team == nullptr) return false;
    live_[context->team].erase(entry->second.get());
    vacate(*entry->second);
    return true;
  }

  // Quiets the team's contexts first. No other thread may be using them.
  void destroy_all_of(const coll::Team& team) {
    std::unique_lock lock(mutex_);
    const auto contexts = live_.extract(&team);
    if (!contexts) return;
    lock.unlock();
    for (TeamContext* context : contexts.mapped()) team.router().quiet({context});
    lock.lock();
    for (TeamContext* context : contexts.mapped()) vacate(*context);
  }

 private:
  void vacate(TeamContext& context) {
    context.members = {};
    context.team = nullptr;
    Router::end_session(context);
    if (!debug::checking()) vacant_.push_back(&context);
  }

  std::mutex mutex_;
  std::unordered_map<const TeamContext*, std::unique_ptr<TeamContext>> all_;
  std::unordered_map<const coll::Team*, std::unordered_set<TeamContext*>> live_;
  std::vector<TeamContext*> vacant_;
};

}  // namespace pgas
