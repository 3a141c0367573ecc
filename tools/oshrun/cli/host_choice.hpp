#pragma once

#include <vector>

#include "oshrun/cli/hosts.hpp"
#include "oshrun/cli/layout.hpp"
#include "oshrun/cli/options.hpp"

namespace pgas::oshrun {

// Where a job's PEs go.
struct HostChoice {
  // Throws if the PEs do not fit on the hosts.
  static HostChoice plan(const Options& options);

  int n_pes() const noexcept { return layout.n_pes(); }
  bool in_slurm() const noexcept { return !slurms_hosts.empty(); }

  std::vector<Host> hosts;  // Only the hosts that get a PE.
  Layout layout;
  bool local = false;              // Whether all PEs are on this host.
  std::vector<Host> slurms_hosts;  // All hosts of the Slurm allocation, if the job runs in one.
};

}  // namespace pgas::oshrun
