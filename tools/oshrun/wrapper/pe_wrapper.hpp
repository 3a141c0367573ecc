// On each host the launcher starts oshrun once more for each PE, as that PE's PeWrapper. So
// variables, binding, tags, signals and statuses mean the same under every launcher.
#pragma once

#include <optional>
#include <span>

#include "core/os/file.hpp"
#include "oshrun/cli/layout.hpp"
#include "oshrun/cli/options.hpp"
#include "oshrun/local/signals.hpp"
#include "oshrun/remote/launcher_kind.hpp"

namespace pgas::oshrun {

struct PeWrapperArgs {
  // A PeWrapper's arguments. `job` is a command line of oshrun's.
  static Command to_words(LauncherKind launcher, const Layout& layout, const Command& job);

  // Returns nothing if `words` are not a PeWrapper's arguments.
  static std::optional<PeWrapperArgs> parse(std::span<char* const> words);

  LauncherKind launcher;
  Layout layout;
  Options options;
};

// Runs the PE, and returns its status. `starter` is the launcher's process on this host, and
// `owner` hangs up if the process that `starter` has started is killed.
int run_pe_wrapper(const PeWrapperArgs& args, const Signals& signals, const File& owner,
                   pid_t starter);

}  // namespace pgas::oshrun
