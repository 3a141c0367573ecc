#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "core/os/thread.hpp"

namespace pgas::net {

// The thread that looks up peers' addresses. The launcher may have to ask another host for one, and
// no traffic must wait for that.
class AddressResolver {
 public:
  using Lookup = std::function<void()>;

  explicit AddressResolver(const cpu_set_t& cpus)
      : thread_(start_thread("pgas/resolver", cpus,
                             [this](const std::stop_token& stop) { resolve(stop); })) {}

  // For any thread. Lookups run in order, and must not throw.
  void add(Lookup lookup) {
    const std::lock_guard lock(mutex_);
    lookups_.push_back(std::move(lookup));
    added_.notify_one();
  }

  // Waits for the lookup that is running. No other will.
  void stop() { thread_ = {}; }

 private:
  void resolve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, stop, [this] { return !lookups_.empty(); }) &&
           !stop.stop_requested()) {
      const Lookup next = std::move(lookups_.front());
      lookups_.pop_front();
      lock.unlock();
      next();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Lookup> lookups_;
  Thread thread_;
};

}  // namespace pgas::net
