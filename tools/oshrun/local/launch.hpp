#pragma once

#include <sched.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <vector>

#include "bootstrap/local/control_block.hpp"
#include "core/os/file.hpp"
#include "oshrun/cli/options.hpp"
#include "oshrun/local/output_forwarder.hpp"
#include "oshrun/local/signals.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {

void set_job_variables(const Options& options, int n_pes);

// The variables that a PE must get even if its wrapper clears the environment. Call
// set_job_variables() first.
std::vector<std::string> variables_to_keep();

// The forked child calls these functions just before it execs a PE.
void take_slot(ControlBlock::PeSlot& slot, const Program& program);
void read_no_input() noexcept;
void redirect_output(const std::array<File, 2>& output) noexcept;

// Raises `ulimit -n` to its hard limit, and returns what it was.
rlimit raise_descriptor_limit();

// Starts the PEs of a job on this host.
class Launcher {
 public:
  Launcher(const Options& options, int n_pes, const Signals& signals);

  // Returns each PE's process id. Throws CannotRun if the program cannot be executed.
  std::vector<pid_t> start(const ControlBlock& control, OutputForwarder& forwarder) const;

 private:
  const Options& options_;
  const Signals& signals_;
  int n_pes_;
  std::vector<cpu_set_t> cpus_;
  rlimit original_descriptors_ = raise_descriptor_limit();
};

}  // namespace pgas::oshrun
