#pragma once

#include <vector>

#include "oshrun/cli/hosts.hpp"
#include "oshrun/cli/layout.hpp"
#include "oshrun/cli/options.hpp"

namespace pgas::oshrun {

// Where a job's PEs go.
struct HostChoice {
  // Throws if they do not fit.
  static HostChoice plan(const Options& options);

  int n_pes() const noexcept { return layout.n_pes(); }

  std::vector<Host> hosts;  // Only those that get a PE.
  Layout layout;
  bool local = false;  // All are on this host.
  bool in_allocation = false;
};

}  // namespace pgas::oshrun
