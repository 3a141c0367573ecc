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

// Whether the program has said that a context's small updates may wait for each other.
class Session {
 public:
  bool batches() const noexcept { return batches_.load(std::memory_order_relaxed); }
  void batch(bool wanted) const noexcept { batches_.store(wanted, std::memory_order_relaxed); }

 private:
  mutable std::atomic<bool> batches_ = false;
};

// A context numbers PEs by its team. All contexts share the router, which is safe for any thread.
struct Context {
  PeSet members;  // For the fast path. Empty unless the team's are evenly spaced.
  const coll::Team* team = nullptr;
  Session session;
};

// Owns the contexts that the program has made. A destroyed one stays, with no members and no team,
// until it is used again, so that a stale handle falls off the fast path and is refused. Under
// PGAS_CHECK none is used again.
class Contexts {
 public:
  Context* create(const coll::Team& team) {
    const std::lock_guard lock(mutex_);
    if (vacant_.empty()) {
      auto added = std::make_unique<Context>();
      vacant_.push_back(added.get());
      all_.emplace(vacant_.back(), std::move(added));
    }
    Context* context = vacant_.back();
    vacant_.pop_back();
    context->members = team.members().strided().value_or(PeSet{});
    context->team = &team;
    live_[&team].insert(context);
    return context;
  }

  // Returns false if there is no such context.
  bool destroy(const Context* context) {
    const std::lock_guard lock(mutex_);
    const auto entry = all_.find(context);
    if (entry == all_.end() || context->team == nullptr) return false;
    live_[context->team].erase(entry->second.get());
    vacate(*entry->second);
    return true;
  }

  void destroy_all_of(const coll::Team& team) {
    const std::lock_guard lock(mutex_);
    for (Context* context : live_[&team]) vacate(*context);
    live_.erase(&team);
  }

  const Session& default_session() const noexcept { return default_session_; }

 private:
  void vacate(Context& context) {
    context.members = {};
    context.team = nullptr;
    context.session.batch(false);
    if (!debug::checking()) vacant_.push_back(&context);
  }

  Session default_session_;
  std::mutex mutex_;
  std::unordered_map<const Context*, std::unique_ptr<Context>> all_;
  std::unordered_map<const coll::Team*, std::unordered_set<Context*>> live_;
  std::vector<Context*> vacant_;
};

}  // namespace pgas
