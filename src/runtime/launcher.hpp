#pragma once

#include <memory>

#include "core/bootstrap.hpp"

namespace pgas {

// Finds out what started this process, and joins it. With no launcher the job is this process.
std::unique_ptr<Bootstrap> join_launcher(Bootstrap::EndingHandler on_ending);

}  // namespace pgas
