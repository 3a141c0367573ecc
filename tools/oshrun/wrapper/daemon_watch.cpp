#include "oshrun/wrapper/daemon_watch.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>

#include "core/os/ancestors.hpp"
#include "oshrun/local/supervisor.hpp"

namespace pgas::oshrun {

DaemonWatch::DaemonWatch(pid_t process) {
  std::string name;
  std::ifstream(fmt::format("/proc/{}/comm", process)) >> name;
  if (name == "orted" || name == "prted") daemon_ = open_process(process);
}

void DaemonWatch::end_if_it_lingers() const {
  if (!daemon_ || fork() != 0) return;
  // The daemon counts a PE as running until its streams are closed.
  dup2(daemon_.get(), STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  for (const auto& [grace_period, signal] :
       {std::pair(kTimeToExit, SIGTERM), std::pair(kTimeToObey, SIGKILL)}) {
    pollfd exit{STDIN_FILENO, POLLIN, 0};
    if (poll(&exit, 1, static_cast<int>(std::chrono::milliseconds(grace_period).count())) > 0)
      break;
    syscall(SYS_pidfd_send_signal, STDIN_FILENO, signal, nullptr, 0);
  }
  _exit(EXIT_SUCCESS);
}

}  // namespace pgas::oshrun
