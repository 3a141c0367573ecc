// oshrun: starts the PEs of a job on this host, and sees to it that the job ends.
//
// It is two processes. The one that the user started only passes signals on; its child runs the
// job. Whichever is killed, the other kills all that is left.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "core/error.hpp"
#include "core/thread.hpp"
#include "core/version.hpp"
#include "descendants.hpp"
#include "launch.hpp"
#include "options.hpp"
#include "relay.hpp"
#include "signals.hpp"
#include "supervisor.hpp"

namespace pgas::oshrun {
namespace {

constexpr int kUsageStatus = 2;
constexpr std::chrono::milliseconds kPatienceWithReader{500};

bool hung_up(const File& pipe) {
  pollfd event{pipe.get(), 0, 0};
  return poll(&event, 1, 0) > 0;
}

// The signal may be a late copy of the one that ended the job, so output that flows is finished.
void let_signals_end_the_wait_for_a_reader() {
  start_thread("pgas-patience", [] {
    const int signal = await_request_to_stop();
    do {
      std::this_thread::sleep_for(kPatienceWithReader);
    } while (!reader_is_behind());
    _exit(128 + signal);
  }).detach();
}

int run_job(const Options& options, const Signals& signals, const File& owner) {
  prctl(PR_SET_NAME, "pgas-job");  // So that `pkill -9 oshrun` leaves us to clean up.
  const Descendants descendants;
  const Launcher launcher(options, signals);
  const ControlBlock control = ControlBlock::create(launcher.n_pes(), isatty(STDOUT_FILENO) != 0);
  Relay relay(options.tag_output);
  Outcome outcome;
  try {
    Supervisor supervisor(control, launcher.start(control, relay), signals);
    relay.start();
    outcome = supervisor.run(options.timeout, owner.get());
  } catch (const CannotRun& failure) {
    outcome = {failure.status, {failure.cause}};
  }
  Descendants::kill_all();

  // All that is left is to wait for our reader.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (hung_up(owner)) _exit(EXIT_FAILURE);
  let_signals_end_the_wait_for_a_reader();
  std::signal(SIGPIPE, SIG_IGN);
  relay.finish();
  if (const auto error = relay.write_error()) {
    relay.say("cannot write the job's output: " + describe_errno(*error));
    if (outcome.status == 0) outcome.status = EXIT_FAILURE;
  }
  for (const std::string& message : outcome.messages) relay.say(message);
  return outcome.status;
}

int stand_by(pid_t job, const Signals& signals) {
  int wait_status = 0;
  while (waitpid(job, &wait_status, WNOHANG) == 0) {
    if (const auto signal = signals.next_to_forward()) kill(job, *signal);
  }
  if (WIFSIGNALED(wait_status)) {
    Descendants::kill_all();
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

int run(const Options& options) {
  if (options.action != Options::Action::kRun) {
    options.action == Options::Action::kHelp ? fmt::print("{}", usage())
                                             : fmt::print("oshrun from {}\n", version_line());
    checked(std::fflush(stdout), "write the output");
    return EXIT_SUCCESS;
  }
  fill_closed_streams();
  const Signals signals;
  Pipe owner = Pipe::open();
  Descendants::adopt_orphans();
  const pid_t job = checked(fork(), "start the job");
  if (job != 0) return stand_by(job, signals);
  owner.write_end = File();
  return run_job(options, signals, owner.read_end);
}

}  // namespace
}  // namespace pgas::oshrun

int main(int argc, char** argv) {
  using namespace pgas::oshrun;
  int status_on_error = kUsageStatus;
  try {
    const Options options = Options::parse({argv + 1, argv + argc});
    status_on_error = EXIT_FAILURE;
    return run(options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "oshrun: %s\n", error.what());
    return status_on_error;
  }
}
