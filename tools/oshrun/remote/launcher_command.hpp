#pragma once

#include <string>

#include "core/error.hpp"
#include "oshrun/cli/host_choice.hpp"
#include "oshrun/cli/options.hpp"
#include "oshrun/local/spawn.hpp"
#include "oshrun/remote/launcher_kind.hpp"
#include "oshrun/remote/linked_libraries.hpp"

namespace pgas::oshrun {

struct NoLauncher : Error {
  using Error::Error;
};

// The command with which an installed launcher starts a PeWrapper for each PE.
struct LauncherCommand {
  // A placeholder in `command` for the path of a file that has the lines of `host_file`.
  static constexpr const char* kHostFilePath = "/dev/fd/3";

  // Throws NoLauncher if none is installed. Prefers a launcher that `mpi` can join too.
  static LauncherCommand plan(const Options& options, HostChoice choice, LinkedMpi mpi);

  // A line that a POSIX shell runs to the same effect.
  std::string for_shell(const Options& options) const;

  Command command;
  std::vector<std::string> host_file;  // Empty if the hosts are all in the command.
  std::vector<std::string> unset_variables;
  Variables variables;             // For the launcher itself.
  Variables variables_to_restore;  // Those that the PEs must see as they were.
  LauncherKind kind = LauncherKind::kMpirun;
};

// A line of shell that runs the same job on this host, where no other launcher is needed.
std::string local_job_for_shell(const Options& options, int n_pes);

}  // namespace pgas::oshrun
