// oshrun: starts the PEs of a job and sees to it that the job ends.
//
// oshrun is two processes. The one that the user started only forwards signals; its child runs the
// job. If either is killed, the other kills all that is left.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "core/error.hpp"
#include "core/version.hpp"
#include "oshrun/cli/host_choice.hpp"
#include "oshrun/cli/options.hpp"
#include "oshrun/local/debugger.hpp"
#include "oshrun/local/descendants.hpp"
#include "oshrun/local/launch.hpp"
#include "oshrun/local/output_forwarder.hpp"
#include "oshrun/local/signals.hpp"
#include "oshrun/local/supervisor.hpp"
#include "oshrun/remote/launcher_command.hpp"
#include "oshrun/remote/linked_libraries.hpp"
#include "oshrun/remote/remote_job.hpp"
#include "oshrun/wrapper/pe_wrapper.hpp"

namespace pgas::oshrun {
namespace {

constexpr int kUsageStatus = 2;

int run_local_job(const Options& options, int n_pes, const Signals& signals, const File& owner) {
  std::optional<TerminalKeeper> terminal;
  if (options.debugged_pe) terminal.emplace();
  const Descendants descendants;
  const Launcher launcher(options, n_pes, signals);
  set_job_variables(options, n_pes);
  const ControlBlock control = ControlBlock::create(
      {.n_pes = n_pes, .terminal = isatty(STDOUT_FILENO) != 0, .variables = variables_to_keep()});
  OutputForwarder forwarder(options.output, n_pes);
  Outcome outcome;
  try {
    std::vector<pid_t> pids = launcher.start(control, forwarder);
    Supervisor supervisor(control, std::move(pids), signals, forwarder.connect_oshrun(),
                          options.debugged_pe);
    forwarder.start();
    outcome = supervisor.run(options.timeout, owner.get());
  } catch (const CannotRun& failure) {
    outcome = {failure.status, {failure.cause}};
  }
  Descendants::kill_all();
  terminal.reset();
  prepare_to_wait_for_reader(owner);
  forwarder.finish();
  if (const auto error = forwarder.write_error()) {
    forwarder.say(describe_lost_output(*error));
    if (outcome.status == 0) outcome.status = EXIT_FAILURE;
  }
  for (const std::string& message : outcome.messages) forwarder.say(message);
  return outcome.status;
}

// A launcher kills a PeWrapper's two processes in any order, and reports the kill itself.
enum class IfKilled { kSaySo, kBeSilent };

int stand_by(pid_t job, const Signals& signals, IfKilled if_killed) {
  int wait_status = 0;
  while (waitpid(job, &wait_status, WNOHANG) == 0) {
    if (const auto signal = signals.next_to_forward()) kill(job, *signal);
  }
  if (WIFSIGNALED(wait_status)) Descendants::kill_all();
  if (WIFSIGNALED(wait_status) && if_killed == IfKilled::kSaySo) {
    fmt::print(stderr, "oshrun: killed by {}\n", describe_signal(WTERMSIG(wait_status)));
  }
  return exit_status_of(wait_status);
}

// If a standard stream were closed, the next file that we open would take its place.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) checked(open("/dev/null", O_RDWR), "open /dev/null");
  }
}

// Runs `job` in a child, which gets a pipe that hangs up if this process is killed.
int in_two_processes(const Signals& signals, IfKilled if_killed,
                     const std::function<int(const File&)>& job) {
  Pipe owner = Pipe::open();
  Descendants::adopt_orphans();
  const pid_t child = checked_fork("start the job");
  if (child != 0) return stand_by(child, signals, if_killed);
  owner.write_end = File();
  prctl(PR_SET_NAME, kJobProcessName);  // So that `pkill -9 oshrun` leaves us to clean up.
  Descendants::adopt_orphans();
  return job(owner.read_end);
}

int print(std::string_view text) {
  fmt::print("{}", text);
  checked(std::fflush(stdout), "write the output");
  return EXIT_SUCCESS;
}

int run_here(const Options& options, int n_pes) {
  if (options.dry_run) return print(local_job_for_shell(options, n_pes) + "\n");
  const Signals signals;
  return in_two_processes(signals, IfKilled::kSaySo, [&](const File& owner) {
    return run_local_job(options, n_pes, signals, owner);
  });
}

int run_through_launcher(const Options& options, const HostChoice& choice,
                         const LauncherCommand& launcher_command) {
  if (options.dry_run) return print(launcher_command.for_shell(options) + "\n");
  const Signals signals;
  return in_two_processes(signals, IfKilled::kSaySo, [&](const File& owner) {
    return run_remote_job(options, launcher_command, choice, signals, owner);
  });
}

void tell_of_foreign_flags(const Options& options) {
  if (options.foreign_flags.empty()) return;
  fmt::print(stderr,
             "oshrun: pgas itself ignores {}; an MPI or a launcher in this job gets what is meant "
             "for it\n",
             fmt::join(options.foreign_flags, ", "));
}

// MPI cannot join oshrun itself. If no launcher is installed, the library will say what is wrong.
int run(const Options& options, const HostChoice& choice) {
  tell_of_foreign_flags(options);
  const LinkedMpi mpi = mpi_linked_by(options.programs);
  if (!choice.local || (choice.n_pes() > 1 && mpi != LinkedMpi::kNone)) {
    try {
      return run_through_launcher(options, choice, LauncherCommand::plan(options, choice, mpi));
    } catch (const NoLauncher&) {
      if (!choice.local) throw;
    }
  }
  return run_here(options, choice.n_pes());
}

int run_as_pe_wrapper(const PeWrapperArgs& args) {
  const pid_t starter = getppid();
  const Signals signals(/*carriers=*/true);
  return in_two_processes(signals, IfKilled::kBeSilent, [&](const File& owner) {
    return run_pe_wrapper(args, signals, owner, starter);
  });
}

}  // namespace
}  // namespace pgas::oshrun

int main(int argc, char** argv) {
  using namespace pgas::oshrun;
  int status_on_error = kUsageStatus;
  try {
    const std::span<char* const> words(argv + 1, argv + argc);
    fill_closed_streams();
    std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, children would leave no status.
    if (const auto args = PeWrapperArgs::parse(words)) {
      status_on_error = EXIT_FAILURE;
      return run_as_pe_wrapper(*args);
    }
    const Options options = Options::parse(words);
    const auto choice =
        options.action == Options::Action::kRun ? HostChoice::plan(options) : HostChoice();
    if (options.action == Options::Action::kRun) require_debuggable(options, choice);
    status_on_error = EXIT_FAILURE;
    if (options.action == Options::Action::kHelp) return print(usage());
    if (options.action == Options::Action::kVersion) {
      return print(fmt::format("oshrun from {}\n", pgas::version_line()));
    }
    return run(options, choice);
  } catch (const CannotRun& failure) {
    std::fprintf(stderr, "oshrun: %s\n", failure.cause.c_str());
    return failure.status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "oshrun: %s\n", error.what());
    return status_on_error;
  }
}
