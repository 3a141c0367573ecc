#pragma once

#include <sys/types.h>

#include <span>
#include <string>

#include "bootstrap/local/control_block.hpp"

namespace pgas::oshrun {

// Asks the PEs where they wait, and returns the table, which is empty if no PE has used the
// library. `processes` holds 0 for a PE that has exited.
std::string query_wait_states(const ControlBlock& control, std::span<const pid_t> processes);

}  // namespace pgas::oshrun
