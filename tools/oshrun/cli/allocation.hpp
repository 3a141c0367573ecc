#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {

// The hosts that a batch scheduler has given to the job in which oshrun runs.
struct Allocation {
  // Asks Slurm, PBS, LSF and Grid Engine. Returns nothing outside an allocation, or if oshrun is
  // itself one of several tasks. Throws if the scheduler's list cannot be read.
  static std::optional<Allocation> find();
  static std::optional<Allocation> of_slurm();

  std::vector<Host> hosts;  // With a slot for each task.
  bool is_slurms = false;
  std::vector<int> cpus;  // Of each host, if the scheduler tells.
};

// Slurm's name for this host, which need not be the kernel's.
std::string this_node();

}  // namespace pgas::oshrun
