#pragma once

#include <sched.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "am/engine.hpp"
#include "am/handler_thread.hpp"

namespace pgas {

// Starts the parts of messaging when a channel first needs them, so that a program that opens no
// channel pays nothing.
class Messaging {
 public:
  Messaging(Router& router, coll::Teams& teams, const am::Plan& plan, Counters& counters,
            const cpu_set_t& cpus)
      : router_(router), teams_(teams), plan_(plan), counters_(counters), cpus_(cpus) {}

  // Null until it is first needed.
  am::Engine* engine() const noexcept { return started_.load(std::memory_order_acquire); }

  am::Engine& started_engine() {
    am::Engine* running = engine();
    return running != nullptr ? *running : start(false);
  }

  // For SHMEM_THREAD_MULTIPLE, while no other thread is in the library.
  void admit_threads();

  // For the debugging modes, before any message. Their threads poll, and they see every send.
  void keep_to_the_slow_path() noexcept { slow_path_only_ = true; }

  // These two are collective.
  pgas_status open(coll::Team& team, unsigned flags, pgas_channel& handle);
  void finish(const std::function<bool()>& may_yet_send);

 private:
  am::Engine& start(bool with_thread);

  Router& router_;
  coll::Teams& teams_;
  am::Plan plan_;
  Counters& counters_;
  cpu_set_t cpus_;
  bool threaded_ = false;
  bool slow_path_only_ = false;

  std::mutex starting_;
  std::atomic<am::Engine*> started_ = nullptr;
  std::unique_ptr<am::Engine> engine_;
  std::optional<am::HandlerThread> handler_thread_;
};

}  // namespace pgas
