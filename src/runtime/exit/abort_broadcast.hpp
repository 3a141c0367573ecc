#pragma once

#include <sched.h>

#include <atomic>

#include "bootstrap/bootstrap.hpp"
#include "rma/router.hpp"
#include "core/os/thread.hpp"

namespace pgas {

// Tells all PEs that the job is ending, so that each can flush its output and exit by itself. It is
// for launchers that could only kill them. The word goes to PE 0, and from there down a tree.
class Herald {
 public:
  // Its thread calls `on_ending` when the word has come, however busy the program is.
  Herald(Router& router, const cpu_set_t& cpus, Bootstrap::EndingHandler on_ending);

  // For any thread. It never waits.
  void announce(Ending ending);

 private:
  void connect_to_next_node();
  void listen(const std::stop_token& stop);
  void pass_down(Ending ending);
  void tell(int pe, Ending ending);

  Router& router_;
  Bootstrap::EndingHandler on_ending_;
  std::atomic_flag passed_down_;
  Thread thread_;
};

}  // namespace pgas
