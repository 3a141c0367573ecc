#pragma once

#include <sys/types.h>

#include "core/os/file.hpp"

namespace pgas::oshrun {

// Watches the daemon that mpirun or prterun has started on this host for this job. Once a PE has
// failed, the daemon waits for the order to exit. If the host is cut off, it waits until TCP gives
// up, which takes a quarter of an hour.
class DaemonWatch {
 public:
  // Does nothing unless `process` is such a daemon.
  explicit DaemonWatch(pid_t process);

  // Forks a process that waits some seconds for the daemon to exit, and otherwise kills it.
  void end_if_it_lingers() const;

 private:
  File daemon_;
};

}  // namespace pgas::oshrun
