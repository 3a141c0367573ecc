#include "oshrun/local/descendants.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <vector>

#include "core/error.hpp"

namespace pgas::oshrun {
namespace {

// The main thread's list is complete: only that thread forks, and it also adopts the orphans.
std::vector<pid_t> children() {
  std::vector<pid_t> pids;
  std::ifstream list("/proc/thread-self/children");
  for (pid_t pid = 0; list >> pid;) pids.push_back(pid);
  return pids;
}

}  // namespace

void Descendants::adopt_orphans() { checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans"); }

void Descendants::kill_all() noexcept {
  // The children of each killed process become ours. An unreaped child's pid cannot be reused.
  for (bool killed_any = true; killed_any;) {
    std::vector<pid_t> pids = children();
    std::erase_if(pids, [](pid_t pid) { return kill(pid, SIGKILL) != 0; });
    for (const pid_t pid : pids) waitpid(pid, nullptr, 0);
    killed_any = !pids.empty();
  }
}

}  // namespace pgas::oshrun
