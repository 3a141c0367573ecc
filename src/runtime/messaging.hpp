#pragma once

#include <sched.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "am/handler_thread.hpp"
#include "am/mailbox/flusher.hpp"
#include "am/messenger.hpp"

namespace pgas {

// Starts the parts of messaging when a channel or a collective first needs them, so that most
// programs on one node pay nothing.
class Messaging {
 public:
  Messaging(Router& router, coll::Teams& teams, const am::Layout& layout, Counters& counters,
            const cpu_set_t& cpus)
      : router_(router), teams_(teams), layout_(layout), counters_(counters), cpus_(cpus) {}

  // Null until it is first needed.
  am::Messenger* messenger() const noexcept { return started_.load(std::memory_order_acquire); }

  am::Messenger& started_messenger() {
    am::Messenger* running = messenger();
    return running != nullptr ? *running : start();
  }

  // For SHMEM_THREAD_MULTIPLE, while no other thread is in the library.
  void admit_threads();

  // For the debugging modes, before any message. Their threads poll, and they must see each send.
  void keep_to_the_slow_path() noexcept { slow_path_only_ = true; }

  // Collective.
  pgas_status open(coll::Team& team, unsigned flags, pgas_channel& handle);

  // For finalize, which runs all handlers itself. The flusher stops after all channels have closed.
  void stop_handler_thread() noexcept { handler_thread_.reset(); }
  void stop_flusher() noexcept { flusher_.reset(); }

 private:
  am::Messenger& start();

  Router& router_;
  coll::Teams& teams_;
  am::Layout layout_;
  Counters& counters_;
  cpu_set_t cpus_;
  bool threaded_ = false;
  bool slow_path_only_ = false;

  std::mutex starting_;
  std::atomic<am::Messenger*> started_ = nullptr;
  std::unique_ptr<am::Messenger> messenger_;
  std::optional<am::Flusher> flusher_;
  std::optional<am::HandlerThread> handler_thread_;
};

}  // namespace pgas
