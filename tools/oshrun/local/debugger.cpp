#include "oshrun/local/debugger.hpp"

#include <elf.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "core/error.hpp"
#include "core/os/thread.hpp"
#include "oshrun/remote/linked_libraries.hpp"

namespace pgas::oshrun {
namespace {

namespace fs = std::filesystem;

bool is_binary(const fs::path& path) {
  std::string magic(SELFMAG, '\0');
  std::ifstream(path).read(magic.data(), SELFMAG);
  return magic == ELFMAG;
}

}  // namespace

void require_debuggable(const Options& options, const HostChoice& choice) {
  if (!options.debugged_pe) return;
  if (*options.debugged_pe >= choice.n_pes()) {
    throw Error("--gdb={} is not valid; the job's last PE is {}", *options.debugged_pe,
                choice.n_pes() - 1);
  }
  constexpr std::string_view kAdvice = "start the job without it, and attach with `gdb -p PID`";
  if (!choice.local) throw Error("--gdb needs all PEs on this host; {}", kAdvice);
  if (choice.n_pes() > 1 && mpi_linked_by(options.programs) != LinkedMpi::kNone) {
    throw Error("--gdb cannot run a program that needs an MPI's launcher; {}", kAdvice);
  }
}

// gdb gets whole paths, as it would look for the program in another order than we do.
Command under_gdb(const Program& program) {
  const fs::path gdb = path_of_program("gdb", "");
  if (access(gdb.c_str(), X_OK) != 0) {
    throw CannotRun{"--gdb needs gdb, which is not on PATH; install it", 127};
  }
  const std::string& name = program.command[0];
  const fs::path path = path_of_program(name, program.directory);
  if (access(path.c_str(), X_OK) != 0) throw CannotRun::for_program(name, errno);
  if (!is_binary(path)) {
    throw CannotRun{fmt::format("--gdb needs a compiled program, and {:?} is none", name), 126};
  }
  Command command = {fs::absolute(gdb), "-quiet", "-return-child-result", "--args",
                     fs::absolute(path)};
  command.insert(command.end(), program.command.begin() + 1, program.command.end());
  return command;
}

TerminalKeeper::TerminalKeeper() noexcept {
  if (termios modes{};
      tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &modes) == 0) {
    modes_ = modes;
  }
}

TerminalKeeper::~TerminalKeeper() {
  if (!modes_) return;
  // If the foreground is a living process's, the user has put the job in the background.
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  if (foreground != getpgrp() && kill(-foreground, 0) == 0) return;
  const SignalBlock no_stop;
  tcsetpgrp(STDIN_FILENO, getpgrp());
  tcsetattr(STDIN_FILENO, TCSANOW, &*modes_);
}

}  // namespace pgas::oshrun
