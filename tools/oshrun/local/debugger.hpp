// --gdb, which runs one PE of a job on this host under gdb.
#pragma once

#include <sys/types.h>
#include <termios.h>

#include <optional>

#include "oshrun/cli/host_choice.hpp"
#include "oshrun/cli/options.hpp"

namespace pgas::oshrun {

// Throws if the job has no such PE, or if it would have to go through a launcher.
void require_debuggable(const Options& options, const HostChoice& choice);

// Throws CannotRun if there is no gdb, or if `program` is none that gdb could run.
Command under_gdb(const Program& program);

// Puts our terminal, if we have one, back as it was. A gdb that is killed cannot do that.
class TerminalKeeper {
 public:
  TerminalKeeper() noexcept;
  TerminalKeeper(const TerminalKeeper&) = delete;
  TerminalKeeper& operator=(const TerminalKeeper&) = delete;
  ~TerminalKeeper();

 private:
  std::optional<termios> modes_;  // Empty unless we are in the terminal's foreground.
};

}  // namespace pgas::oshrun
