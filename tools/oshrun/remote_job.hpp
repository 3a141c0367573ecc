#pragma once

#include "core/file.hpp"
#include "handover.hpp"
#include "options.hpp"
#include "signals.hpp"

namespace pgas::oshrun {

// Runs the launcher, sees to it that it ends, and returns the job's status. `owner` hangs up if the
// process that the user started is killed.
int run_remote_job(const Options& options, const Handover& handover, const Placement& placement,
                   const Signals& signals, const File& owner);

}  // namespace pgas::oshrun
