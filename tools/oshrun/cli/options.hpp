#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "oshrun/cli/hosts.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {

enum class Binding { kShare, kCore, kNone };

// One part of a command line, between colons.
struct Program {
  Command command;
  std::optional<int> n_pes;
  HostList hosts;
  std::vector<std::pair<std::string, std::string>> variables;  // In addition to Options::variables.
};

struct Options {
  enum class Action { kRun, kHelp, kVersion };

  // Takes the words after the command's name. Throws on a bad one.
  static Options parse(std::span<char* const> words);

  const Program& program_of(int pe) const;

  Action action = Action::kRun;
  // In the order of their PEs. If there are several, the command line gives a count for each.
  std::vector<Program> programs;
  std::optional<int> pes_per_host;
  std::vector<std::pair<std::string, std::string>> variables;
  std::vector<std::string> inherited_variables;  // Named by -x with no value.
  Binding binding = Binding::kShare;
  std::optional<std::chrono::duration<double>> timeout;
  bool tag_output = false;
  bool dry_run = false;
};

std::string_view usage() noexcept;

}  // namespace pgas::oshrun
