// The bootstraps of a job on one host.
#pragma once

#include <memory>

#include "core/bootstrap.hpp"

namespace pgas {

std::unique_ptr<Bootstrap> join_oshrun(int control_descriptor, Bootstrap::EndingHandler on_ending);

// This process is the whole job.
std::unique_ptr<Bootstrap> run_alone();

}  // namespace pgas
