#pragma once

#include <sched.h>

#include <atomic>

#include "bootstrap/bootstrap.hpp"
#include "core/os/thread.hpp"
#include "rma/router.hpp"

namespace pgas {

// Tells all PEs that the job is ending, so that each can flush its output and exit by itself. It is
// for launchers that could only kill them. The ExitReason goes to PE 0, and from there down a tree.
class AbortBroadcast {
 public:
  // A thread calls `on_exit_reason` when the reason arrives, however busy the program is.
  AbortBroadcast(Router& router, Location word, const cpu_set_t& cpus,
                 Bootstrap::ExitHandler on_exit_reason);

  // For any thread. It never waits.
  void announce(ExitReason reason);

 private:
  void connect_to_next_node();
  void listen(const std::stop_token& stop);
  void pass_down(ExitReason reason);
  void tell_neighbours(ExitReason reason);
  void tell(int pe, ExitReason reason);

  Router& router_;
  Location word_;  // Of the library segment. It is 0 until it holds the reason.
  Bootstrap::ExitHandler on_exit_reason_;
  std::atomic_flag passed_down_;
  Thread thread_;
};

}  // namespace pgas
