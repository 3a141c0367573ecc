#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "oshrun/cli/hosts.hpp"
#include "oshrun/cli/output_policy.hpp"
#include "oshrun/cli/placement_policy.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {

using Variables = std::vector<std::pair<std::string, std::string>>;

// One part of a command line, between colons.
struct Program {
  Command command;
  std::optional<int> n_pes;
  HostList hosts;
  Variables variables;    // In addition to Options::variables.
  std::string directory;  // Empty for oshrun's own.
};

struct Options {
  enum class Action { kRun, kHelp, kVersion };

  // Takes the words after the command's name. Throws on a bad one.
  static Options parse(std::span<char* const> words);

  const Program& program_of(int pe) const;

  Action action = Action::kRun;
  // In the order of their PEs. If there are several, the command line gives a count for each.
  std::vector<Program> programs;
  Variables variables;
  std::vector<std::string> inherited_variables;  // Named by -x with no value.
  PlacementPolicy placement;
  OutputPolicy output;
  bool reports_bindings = false;
  std::optional<std::chrono::duration<double>> timeout;
  std::optional<int> debugged_pe;
  bool dry_run = false;

  // The words that have set `placement`, `output` and `reports_bindings`, for each host to parse.
  Command flags_for_each_host;

  // Flags that tune another library or launcher. They do nothing unless that takes part in the job.
  Variables mca_variables;
  Command hydra_flags;
  Command mpirun_flags;
  std::vector<std::string> foreign_flags;  // All of those, to tell the user of them.
  bool allows_root = false;
};

std::string_view usage() noexcept;

}  // namespace pgas::oshrun
