#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "bootstrap/local/control_block.hpp"

namespace pgas::oshrun {

// What a PE takes at most to answer, as it may have to read its debug information.
inline constexpr std::chrono::seconds kTimeToAnswer{3};

// Asks the PEs where they wait. `processes` holds 0 for a PE that has exited.
std::vector<WaitState> query_wait_states(const ControlBlock& control,
                                         std::span<const pid_t> processes);

// For a PE that has exited, and for one whose PeWrapper does not answer.
WaitState state_after_exit() noexcept;
WaitState state_unknown() noexcept;

// The table, which is empty unless some PE is known to be using the library.
std::string describe_wait_states(std::span<const WaitState> job);

}  // namespace pgas::oshrun
