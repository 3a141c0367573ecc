#include "oshrun/remote/remote_job.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <thread>

#include "core/error.hpp"
#include "oshrun/local/descendants.hpp"
#include "oshrun/local/launch.hpp"
#include "oshrun/local/output_forwarder.hpp"
#include "oshrun/local/state_query.hpp"
#include "oshrun/local/supervisor.hpp"
#include "oshrun/remote/input.hpp"
#include "oshrun/remote/lifeline.hpp"
#include "oshrun/remote/reports.hpp"

namespace pgas::oshrun {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kTimeToReachPes = 5s;

// The time that an idle launcher gets after its last PE. Thousands of daemons may have to report.
constexpr auto kTimeToWindUp = 15s;

// Hydra lets a job run on if a PE fails before shmem_init, or after shmem_finalize.
constexpr auto kTimeForHydraToEnd = 1s;

struct Streams {
  LauncherStream output{STDOUT_FILENO};
  LauncherStream errors{STDERR_FILENO};
  std::optional<InputCopier> input;  // Unless the launcher reads our standard input itself.
};

pid_t start_launcher(const LauncherCommand& launcher_command, const Signals& signals,
                     Streams& streams, const Lifelines& lifelines) {
  Command command = launcher_command.command;
  set_variable(kReportsVariable, lifelines.contact());
  for (const std::string& variable : launcher_command.unset_variables) unsetenv(variable.c_str());
  for (const auto& [name, value] : launcher_command.variables) set_variable(name, value);
  if (launcher_command.kind == LauncherKind::kMpirun) {
    command.insert(command.begin() + 1, {"-x", kReportsVariable});
  }
  const File hosts = File::in_memory("pgas-hosts", 0);
  if (!launcher_command.host_file.empty()) {
    if (!write_all(hosts.get(), fmt::format("{}\n", fmt::join(launcher_command.host_file, "\n"))))
      throw_errno("write the list of hosts");
    hosts.keep_across_exec(true);
    *std::ranges::find(command, LauncherCommand::kHostFilePath) =
        fmt::format("/dev/fd/{}", hosts.get());
  }
  // The launcher cannot read our terminal, as it is in a session of its own.
  const bool is_hydra = launcher_command.kind == LauncherKind::kHydra;
  const bool copies_input = is_hydra || isatty(STDIN_FILENO) != 0;
  Pipe input = Pipe::open();
  Spawner spawner(command);
  const pid_t pid = spawner.start([&] {
    // Launchers end the job on signals that the PEs may want to handle, so only we get them.
    setsid();
    if (copies_input) dup2(input.read_end.get(), STDIN_FILENO);
    streams.output.attach();
    streams.errors.attach();
    signals.restore_mask();
  });
  spawner.confirm();
  streams.output.start();
  streams.errors.start();
  if (copies_input) streams.input.emplace();
  if (copies_input && !is_hydra) streams.input->send_to(std::move(input.write_end));
  return pid;
}

// Follows the PeWrappers' reports, and decides when the launcher must be stopped.
class LauncherWatch {
 public:
  LauncherWatch(const LauncherCommand& launcher_command, pid_t launcher, int n_pes,
                Streams& streams, Lifelines& lifelines)
      : launcher_command_(launcher_command),
        launcher_(launcher),
        n_pes_(n_pes),
        unstarted_(n_pes),
        streams_(streams),
        lifelines_(lifelines) {}

  // Returns once the launcher has ended, or has to be killed.
  void run(std::optional<std::chrono::duration<double>> timeout, const Signals& signals,
           int owner) {
    const Clock::time_point start = Clock::now();
    while (!reaped() && Clock::now() < kill_at_) {
      std::array<pollfd, 2> events{
          {{signals.descriptor(), POLLIN, 0}, {dismissed() ? -1 : owner, 0, 0}}};
      poll(events.data(), events.size(), static_cast<int>(kRecheckInterval.count()));
      read_reports();
      watch_hosts();
      watch_for_a_pe_that_never_joins();
      if (events[1].revents != 0) dismiss();
      if (events[0].revents != 0) {
        if (const auto signal = signals.next()) on_signal(*signal);
      }
      deliver_signals();
      if (output_is_lost()) dismiss();
      if (timeout && Clock::now() - start >= *timeout && !reaped()) {
        if (outcome_.status == 0) time_out(*timeout);
        dismiss();
      }
      // A launcher cannot finish faster than its output is read.
      if (dismiss_at_ != kNever && stop_signal_ == 0 && reader_is_behind()) expect_exit();
      if (Clock::now() < dismiss_at_) continue;
      // mpirun is ending already, and crashes on a SIGTERM. The others have yet to clean up.
      if (launcher_command_.kind == LauncherKind::kMpirun) return;
      dismiss();
    }
  }

  // Call this once all reports are in.
  Outcome outcome() {
    read_reports();
    output_is_lost();
    if (wait_status_ && *wait_status_ != 0) {
      record(exit_status_of(*wait_status_),
             fmt::format("{} {}", launcher_command_.command[0], describe_end(*wait_status_)));
    }
    if (!wait_status_) {
      record(EXIT_FAILURE, launcher_command_.command[0] +
                               " did not end, and was killed; a host may be down or cut off");
    }
    // PRRTE reports success after it has lost a daemon.
    if (unstarted_ != 0 || !running_.empty()) {
      record(EXIT_FAILURE, launcher_command_.command[0] +
                               " ended before all PEs had; a host may be down or cut off");
    }
    return outcome_;
  }

 private:
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  bool reaped() {
    int wait_status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
      if (pid == launcher_) wait_status_ = wait_status;
    }
    return wait_status_.has_value();
  }

  void read_reports() {
    for (const Report& report : streams_.errors.take_reports()) {
      if (report.kind == Report::Kind::kStarted) {
        --unstarted_;
        running_.insert(report.pe);
        slurm_step_ = report.text;
        continue;
      }
      some_pe_has_joined_ |= report.kind == Report::Kind::kJoined;
      all_pes_have_joined_ |= report.kind == Report::Kind::kInitialized;
      input_is_unreachable_ |= report.kind == Report::Kind::kInputUnreachable;
      if (report.kind == Report::Kind::kJoined || report.kind == Report::Kind::kInitialized ||
          report.kind == Report::Kind::kInputUnreachable) {
        continue;
      }
      unsignalled_.erase(report.pe);
      if (report.kind == Report::Kind::kDismissed) expect_exit();
      if (report.kind != Report::Kind::kEnded) continue;
      running_.erase(report.pe);
      ended_.insert(report.pe);
      if (!first_to_end_) first_to_end_ = report.pe;
      if (report.status == 0 || outcome_.status != 0) continue;
      record(report.status, report.text);
      expect_exit();
    }
    if (input_is_unreachable_ && streams_.input && streams_.input->has_read_anything()) {
      end_job("standard input cannot reach PE 0, as its host cannot connect to this one");
    }
  }

  // A PE in a container may have joined unseen by its PeWrapper. But then the others' reports that
  // their shmem_init has returned are on their way.
  void watch_for_a_pe_that_never_joins() {
    if (!first_to_end_ || !some_pe_has_joined_ || all_pes_have_joined_ || reader_is_behind()) {
      looks_in_vain_ = 0;
    } else if (++looks_in_vain_ * kRecheckInterval >= kTimeToReachPes) {
      end_job(fmt::format("PE {} exited without calling shmem_init, while other PEs still need it",
                          *first_to_end_));
    }
  }

  void time_out(std::chrono::duration<double> timeout) {
    record(kTimeoutStatus, describe_timeout(timeout));
    lifelines_.send_signal(kStateQuery);
    const Clock::time_point due = Clock::now() + kTimeToAnswer + 1s;
    do {
      std::this_thread::sleep_for(kRecheckInterval);
      lifelines_.poll();
    } while (!lifelines_.have_all_answered() && Clock::now() < due);

    std::vector<WaitState> job;
    for (int pe = 0; pe < n_pes_; ++pe) {
      const auto answer = lifelines_.answers().find(pe);
      job.push_back(answer != lifelines_.answers().end() ? answer->second
                    : ended_.contains(pe)                ? state_after_exit()
                                                         : state_unknown());
    }
    outcome_.messages.front() += describe_wait_states(job);
  }

  void end_job(std::string cause) {
    if (outcome_.status != 0) return;
    record(EXIT_FAILURE, std::move(cause));
    if (!wait_status_) dismiss();
  }

  void watch_hosts() {
    for (const Lifelines::News& news : lifelines_.poll()) {
      running_.erase(news.pe);
      if (!news.lost) continue;
      // The launcher is ending already if a PE has failed.
      if (dismiss_at_ == kNever) dismiss();
      record(EXIT_FAILURE,
             fmt::format("{}, the host of PE {}, no longer answers; it is down or cut off",
                         news.host, news.pe));
    }
    if (File line = lifelines_.take_input_line(); line && streams_.input) {
      streams_.input->send_to(std::move(line));
    }
    const size_t output = streams_.output.bytes_copied() + streams_.errors.bytes_copied();
    if (std::exchange(output_seen_, output) != output || reader_is_behind() || unstarted_ != 0 ||
        !running_.empty()) {
      idle_looks_ = 0;
    } else if (++idle_looks_ * kRecheckInterval >= kTimeToWindUp) {
      record(EXIT_FAILURE, launcher_command_.command[0] +
                               " did not end after the last PE; a host may be down or cut off");
      dismiss();
    }
  }

  // Left to itself, a launcher whose reader has quit crashes, or goes on for ever.
  bool output_is_lost() {
    const int error = std::max(streams_.output.write_error(), streams_.errors.write_error());
    if (error == 0) return false;
    record(error == EPIPE ? 128 + SIGPIPE : EXIT_FAILURE, describe_lost_output(error));
    return true;
  }

  void on_signal(int signal) {
    if (is_ignored(signal)) return;  // Local PEs would have inherited SIG_IGN too.
    held_signals_.push_back(signal);
    if (is_request_to_stop(signal)) stop_signal_ = signal;
    signalled_by_ = std::min(signalled_by_, Clock::now() + kTimeToReachPes);
  }

  // A request to stop must work even if a host does not answer.
  void deliver_signals() {
    if (unstarted_ == 0) {
      for (const int signal : std::exchange(held_signals_, {})) send(signal);
      if (unsignalled_.empty()) signalled_by_ = kNever;
    }
    if (Clock::now() < signalled_by_) return;
    if (stop_signal_ == 0) return warn_of_a_lost_signal();
    record(128 + stop_signal_, fmt::format("ended the job, as {} did not reach every PE",
                                           describe_signal(stop_signal_)));
    dismiss();
  }

  void warn_of_a_lost_signal() {
    if (unstarted_ != 0 || reader_is_behind()) {
      signalled_by_ = Clock::now() + kTimeToReachPes;
      return;
    }
    signalled_by_ = kNever;
    write_all(STDERR_FILENO, fmt::format("oshrun: warning: a signal has not reached PE {}\n",
                                         *unsignalled_.begin()));
  }

  void send(int signal) {
    unsignalled_ = running_;
    if (launcher_command_.kind == LauncherKind::kSrun) {
      output_of({"scancel", fmt::format("--signal={}", signal), slurm_step_});
    } else if (launcher_command_.kind == LauncherKind::kHydra) {
      lifelines_.send_signal(signal);
    } else {
      kill(launcher_, carrier_of(signal));
    }
  }

  void expect_exit() {
    const bool is_hydra = launcher_command_.kind == LauncherKind::kHydra;
    dismiss_at_ = Clock::now() + (is_hydra ? kTimeForHydraToEnd : kTimeToExit);
  }

  bool dismissed() const { return kill_at_ != kNever; }

  void dismiss() {
    if (dismissed()) return;
    kill(launcher_, SIGTERM);
    kill_at_ = Clock::now() + kTimeToObey;
  }

  void record(int status, std::string message) {
    if (outcome_.status == 0) outcome_ = {status, {std::move(message)}};
  }

  const LauncherCommand& launcher_command_;
  pid_t launcher_;
  int n_pes_;
  int unstarted_;
  Streams& streams_;
  Lifelines& lifelines_;
  size_t output_seen_ = 0;
  int idle_looks_ = 0;  // Not a time, as the clock also runs while this process is stopped.
  std::string slurm_step_;
  std::set<int> running_;
  std::set<int> ended_;
  bool some_pe_has_joined_ = false;
  bool all_pes_have_joined_ = false;
  std::optional<int> first_to_end_;
  int looks_in_vain_ = 0;
  bool input_is_unreachable_ = false;
  std::set<int> unsignalled_;
  std::vector<int> held_signals_;  // Held until every PE has started.
  int stop_signal_ = 0;
  Clock::time_point signalled_by_ = kNever;
  Clock::time_point dismiss_at_ = kNever;
  Clock::time_point kill_at_ = kNever;
  std::optional<int> wait_status_;
  Outcome outcome_;
};

}  // namespace

int run_remote_job(const Options& options, const LauncherCommand& launcher_command,
                   const HostChoice& choice, const Signals& signals, const File& owner) {
  Streams streams;
  const Descendants descendants;
  Lifelines lifelines(choice.hosts,
                      launcher_command.kind == LauncherKind::kHydra || options.timeout);
  LauncherWatch watch(launcher_command,
                      start_launcher(launcher_command, signals, streams, lifelines), choice.n_pes(),
                      streams, lifelines);
  raise_descriptor_limit();  // Each PeWrapper's lifeline takes a descriptor.
  watch.run(options.timeout, signals, owner.get());
  Descendants::kill_all();

  prepare_to_wait_for_reader(owner);
  streams.output.finish();
  streams.errors.finish();
  const Outcome outcome = watch.outcome();
  for (const std::string& message : outcome.messages) {
    write_all(STDERR_FILENO, fmt::format("{}oshrun: {}\n",
                                         streams.errors.ended_in_mid_line() ? "\n" : "", message));
  }
  return outcome.status;
}

}  // namespace pgas::oshrun
