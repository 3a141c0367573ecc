#pragma once

#include <string>
#include <vector>

#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {

// The nodes of the Slurm allocation that oshrun may use, with a slot for each task. There are none
// outside an allocation, or if oshrun is itself one of several tasks.
std::vector<Host> allocated_hosts();

// Slurm's name for this host, which need not be the kernel's.
std::string this_node();

}  // namespace pgas::oshrun
