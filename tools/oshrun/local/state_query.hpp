#pragma once

#include <sys/types.h>

#include <span>
#include <string>

#include "bootstrap/local/control_block.hpp"

namespace pgas::oshrun {

// Asks the PEs where they wait, and returns the table. It is empty if none has used the library.
// A PE that has exited has the process 0.
std::string query_wait_states(const ControlBlock& control, std::span<const pid_t> processes);

}  // namespace pgas::oshrun
