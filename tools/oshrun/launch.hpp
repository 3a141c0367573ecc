#pragma once

#include <sched.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <vector>

#include "core/control_block.hpp"
#include "core/file.hpp"
#include "options.hpp"
#include "relay.hpp"
#include "signals.hpp"
#include "spawn.hpp"

namespace pgas::oshrun {

// The CPUs of each of a host's PEs. Empty if they are not to be bound.
std::vector<cpu_set_t> cpus_of_pes(Binding binding, int host_pes);

void set_job_variables(const Options& options, int n_pes);

// For a process that is about to become a PE.
void bind_to(const std::vector<cpu_set_t>& cpus, int index) noexcept;
void redirect_output(const std::array<File, 2>& output) noexcept;

// Starts the PEs of a job on this host.
class Launcher {
 public:
  Launcher(const Options& options, int n_pes, const Signals& signals);

  // Returns each PE's process id. Throws CannotRun if the program cannot be executed.
  std::vector<pid_t> start(const ControlBlock& control, Relay& relay) const;

 private:
  void allow_descriptors();

  const Options& options_;
  const Signals& signals_;
  int n_pes_;
  std::vector<cpu_set_t> cpus_;
  rlimit original_descriptors_{};
};

}  // namespace pgas::oshrun
