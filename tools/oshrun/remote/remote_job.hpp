#pragma once

#include "core/os/file.hpp"
#include "oshrun/cli/options.hpp"
#include "oshrun/local/signals.hpp"
#include "oshrun/remote/launcher_command.hpp"

namespace pgas::oshrun {

// Runs the launcher, makes sure that it ends, and returns the job's status. `owner` hangs up if the
// process that the user started is killed.
int run_remote_job(const Options& options, const LauncherCommand& launcher_command,
                   const HostChoice& choice, const Signals& signals, const File& owner);

}  // namespace pgas::oshrun
