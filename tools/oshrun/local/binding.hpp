#pragma once

#include <sched.h>

#include <vector>

#include "oshrun/cli/placement_policy.hpp"

namespace pgas::oshrun {

// The CPUs of each of this host's PEs. Empty if they are not to be bound. Throws if the policy
// promises the PEs more than the host has.
std::vector<cpu_set_t> cpus_of_pes(const PlacementPolicy& policy, int host_pes,
                                   const Topology& topology = Topology());

// The forked child calls these just before it execs a PE.
void bind_to(const std::vector<cpu_set_t>& cpus, int index) noexcept;
void report_binding(int pe);

}  // namespace pgas::oshrun
