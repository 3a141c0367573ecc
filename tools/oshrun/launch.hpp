#pragma once

#include <sched.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/control_block.hpp"
#include "core/file.hpp"
#include "options.hpp"
#include "relay.hpp"
#include "signals.hpp"

namespace pgas::oshrun {

// Starts the PEs' processes.
class Launcher {
 public:
  Launcher(const Options& options, const Signals& signals);

  int n_pes() const noexcept { return n_pes_; }

  // Returns each PE's process id. Throws CannotRun if the program cannot be executed.
  std::vector<pid_t> start(const ControlBlock& control, Relay& relay) const;

 private:
  void allow_descriptors();
  [[noreturn]] void become(int pe, const std::array<File, 2>& output, const File& no_input,
                           const File& errors, pid_t parent) const;

  const Options& options_;
  const Signals& signals_;
  int n_pes_;
  std::vector<cpu_set_t> cpus_;  // Empty if the PEs are not bound.
  rlimit original_descriptors_{};
};

struct CannotRun {
  std::string cause;
  int status;  // 127 or 126, as from a shell.
};

}  // namespace pgas::oshrun
