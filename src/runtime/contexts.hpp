#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "coll/team.hpp"

namespace pgas {

// A context numbers PEs by its team. All contexts share the router, which is safe for any thread.
struct Context {
  coll::PeSet members;
  const coll::Team* team;
};

// Owns the contexts that the program has made.
class Contexts {
 public:
  Context* create(const coll::Team& team) {
    auto context = std::make_unique<Context>(Context{team.members(), &team});
    Context* handle = context.get();
    const std::lock_guard lock(mutex_);
    live_.emplace(handle, std::move(context));
    return handle;
  }

  // Returns false if there is no such context.
  bool destroy(const Context* context) {
    const std::lock_guard lock(mutex_);
    return live_.erase(context) != 0;
  }

  void destroy_all_of(const coll::Team& team) {
    const std::lock_guard lock(mutex_);
    std::erase_if(live_, [&](const auto& entry) { return entry.second->team == &team; });
  }

 private:
  std::mutex mutex_;
  std::unordered_map<const Context*, std::unique_ptr<Context>> live_;
};

}  // namespace pgas
