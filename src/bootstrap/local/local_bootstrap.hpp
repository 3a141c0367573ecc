// The bootstraps of a job on one host.
#pragma once

#include <memory>

#include "bootstrap/bootstrap.hpp"
#include "bootstrap/local/control_block.hpp"

namespace pgas {

// `control` must last as long as the process.
std::unique_ptr<Bootstrap> join_oshrun(const ControlBlock& control, int pe,
                                       Bootstrap::ExitHandler on_exit_reason);

// This process is the whole job.
std::unique_ptr<Bootstrap> run_alone();

}  // namespace pgas
