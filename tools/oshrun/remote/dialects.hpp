// How each launcher is told to start one task for each PE, on that PE's host.
#pragma once

#include <string>

#include "oshrun/remote/launcher_command.hpp"

namespace pgas::oshrun {

// Each returns the command up to the program that the launcher is to start. Those that take a
// mutable `choice` may have to change the order of its hosts.
LauncherCommand to_srun(std::string_view plugin, const Options& options, const HostChoice& choice);
LauncherCommand to_open_mpi_4(const std::string& program, const Options& options,
                              HostChoice& choice);
LauncherCommand to_prrte(const std::string& program, const Options& options, HostChoice& choice);
LauncherCommand to_hydra(const std::string& program, const Options& options,
                         const HostChoice& choice);

}  // namespace pgas::oshrun
