#include "oshrun/wrapper/pe_wrapper.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <thread>

#include "bootstrap/local/control_block.hpp"
#include "bootstrap/pmi/connection.hpp"
#include "core/config/values.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "oshrun/local/binding.hpp"
#include "oshrun/local/descendants.hpp"
#include "oshrun/local/exit_notice.hpp"
#include "oshrun/local/launch.hpp"
#include "oshrun/local/output_forwarder.hpp"
#include "oshrun/local/state_query.hpp"
#include "oshrun/local/supervisor.hpp"
#include "oshrun/remote/lifeline.hpp"
#include "oshrun/remote/reports.hpp"
#include "oshrun/wrapper/daemon_watch.hpp"

namespace pgas::oshrun {
namespace {

// For each LauncherKind: a PeWrapper's first argument, and the variable that has its PE's number.
struct Task {
  std::string_view flag;
  const char* rank_variable;
};
constexpr auto kTasks = std::to_array<Task>({{"--task-of-srun", "SLURM_PROCID"},
                                             {"--task-of-mpirun", "PMIX_RANK"},
                                             {"--task-of-hydra", "PMI_RANK"}});

// Prefixes each argument, so that no launcher drops the argument or interprets it, as they do ":".
constexpr char kShield = '+';

int launched_pe(LauncherKind launcher) {
  const char* variable = kTasks[static_cast<size_t>(launcher)].rank_variable;
  const std::optional<int> pe = number_in(variable);
  if (!pe) throw Error("the launcher has not set {}", variable);
  return *pe;
}

std::string slurm_step() {
  const char* job = std::getenv("SLURM_JOB_ID");
  const char* step = std::getenv("SLURM_STEP_ID");
  return job != nullptr && step != nullptr ? fmt::format("{}.{}", job, step) : "";
}

// Returns a pipe that brings oshrun's standard input.
File fetch_input(const std::string& contact) {
  Pipe pipe = Pipe::open();
  start_thread("pgas/input", [contact, sink = std::make_shared<File>(std::move(pipe.write_end))] {
    const File source = Lifeline::connect_for_input(contact);
    if (!source) Report{Report::Kind::kInputUnreachable, 0, 0, ""}.send();
    for (std::string text; read_more(source.get(), text) && write_all(sink->get(), text);)
      text.clear();
    *sink = File();
  }).detach();
  return std::move(pipe.read_end);
}

class PeWrapper {
 public:
  PeWrapper(const PeWrapperArgs& args, const Signals& signals) : args_(args), signals_(signals) {
    unsetenv(kReportsVariable);
    // mpirun and Hydra signal the whole process group, and the PE must get only what we pass on.
    if (!under_srun()) setpgid(0, 0);
    // Lets the PE take PMI's descriptor from us, if a wrapper has closed its own.
    prctl(PR_SET_PTRACER, getpid());
  }

  int run(const File& owner) {
    report(Report::Kind::kStarted, 0, slurm_step());
    try {
      const std::optional<int> wait_status = await(start(), owner);
      return wait_status ? conclude(*wait_status) : EXIT_FAILURE;
    } catch (const CannotRun& failure) {
      return end(failure.status, failure.cause);
    } catch (const Error& error) {
      return end(EXIT_FAILURE, fmt::format("cannot start: {}", error.what()));
    }
  }

  // After run(): whether this host can no longer reach oshrun's.
  bool is_cut_off() { return cut_off_ || !lifeline_.confirm(); }

 private:
  bool under_srun() const { return args_.launcher == LauncherKind::kSrun; }

  pid_t start() {
    const Options& options = args_.options;
    const Layout::LocalRank local = args_.layout.local_rank_of(pe_);
    const std::vector<cpu_set_t> cpus = cpus_of_pes(options.placement, local.host_pes);
    set_job_variables(options, args_.layout.n_pes());
    set_variable(kPeVariable, std::to_string(pe_));
    control_ = ControlBlock::create({.of_a_pe_wrapper = true, .variables = variables_to_keep()});

    // If it can, the PE keeps the launcher's streams, which may be terminals.
    const bool forwards = !options.output.is_plain();
    std::array<File, 2> output;
    if (forwards) output = forwarder_.connect(pe_);
    const bool under_hydra = args_.launcher == LauncherKind::kHydra;
    const File input = under_hydra && reporting_ && pe_ == 0 ? fetch_input(contact_) : File();
    const Program& program = options.program_of(pe_);
    Spawner spawner(program.command, program.directory);
    const pid_t pid = spawner.start([&] {
      take_slot(control_->slot(0), program);
      if (input) dup2(input.get(), STDIN_FILENO);
      if (pe_ != 0) read_no_input();
      bind_to(cpus, local.index);
      if (options.reports_bindings) report_binding(pe_);
      if (forwards) redirect_output(output);
      signals_.restore_mask();
    });
    spawner.confirm();
    if (forwards) forwarder_.start();
    return pid;
  }

  std::optional<int> await(pid_t pid, const File& owner) {
    for (ExitNotice exit_notice(*control_);;) {
      std::array<pollfd, 3> events{
          {{signals_.descriptor(), POLLIN, 0}, {owner.get(), 0, 0}, lifeline_.event()}};
      poll(events.data(), events.size(), static_cast<int>(ExitNotice::kTimeBetweenLooks.count()));
      cut_off_ = events[2].revents != 0 && lifeline_.is_lost();
      if (events[1].revents != 0 || cut_off_) return std::nullopt;
      for (const char signal : lifeline_.take_signals()) {
        signal == kStateQuery ? lifeline_.answer(query_wait_states(*control_, {&pid, 1}).front())
                              : pass_on(signal, pid);
      }
      if (exit_notice.look()) tell_of_early_exit();
      tell_of_init();
      // The PE has ended the job, but the script that has started it goes on.
      if (events[0].revents == 0 && std::exchange(has_aborted_, is_aborted())) kill(pid, SIGKILL);
      if (events[0].revents == 0) continue;
      if (const auto signal = signals_.next()) on_signal(*signal, pid);
      int wait_status = 0;
      for (pid_t ended = 0; (ended = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        if (ended == pid) return wait_status;
      }
    }
  }

  void tell_of_early_exit() const {
    report(Report::Kind::kExitedEarly, 0, "");
    if (!reporting_) write_all(STDERR_FILENO, ExitNotice::text_for(pe_));
  }

  void tell_of_init() {
    const ControlBlock::PeSlot& slot = control_->slot(0);
    if (slot.joined == 0) return;
    const auto kind = slot.stage == ControlBlock::Stage::kNone ? Report::Kind::kJoined
                                                               : Report::Kind::kInitialized;
    if (std::exchange(told_of_init_, kind) != kind) report(kind, 0, "");
  }

  // A PE that leaves by _exit or exec sends no finalize, for lack of which Hydra kills the others.
  void finalize_for_the_pe() const {
    if (args_.launcher != LauncherKind::kHydra ||
        control_->slot(0).stage != ControlBlock::Stage::kFinished)
      return;
    const File socket(number_in("PMI_FD").value_or(-1));
    if (pmi::send_line(socket, "cmd=finalize")) pmi::LineReader(socket).next();
  }

  // Under PMI a PE that ends the job leaves it to us to have the other PEs killed.
  bool is_aborted() const { return control_->reason().kind != ExitReason::Kind::kNone; }

  void pass_on(int signal, pid_t pid) const {
    if (!under_srun()) kill(pid, signal);  // Slurm signals every process of a step itself.
    report(dismissed_ ? Report::Kind::kDismissed : Report::Kind::kSignalled, 0, "");
  }

  void on_signal(int signal, pid_t pid) {
    dismissed_ |= !under_srun() && signal == SIGTERM;
    pass_on(carried_by(signal), pid);
  }

  int conclude(int wait_status) {
    Descendants::kill_all();
    forwarder_.finish();
    if (dismissed_) return exit_status_of(wait_status);
    tell_of_init();
    int status = 0;
    if (is_aborted() && (WIFSIGNALED(wait_status) || wait_status == 0)) {
      status = end(control_->reason().status, "ended the job");
    } else if (const auto error = forwarder_.write_error(); error && wait_status == 0) {
      status = end(EXIT_FAILURE, describe_lost_output(*error));
    } else {
      status = end(exit_status_of(wait_status), describe_end(wait_status));
    }
    if (status == 0) finalize_for_the_pe();
    // The launcher ends the others as soon as it learns of a failure.
    if (status != 0 && WIFEXITED(wait_status)) std::this_thread::sleep_for(kTimeToFollow);
    return status;
  }

  // Reports how the PE has ended, and returns `status`.
  int end(int status, std::string_view how) const {
    const std::string cause = fmt::format("PE {} on {} {}", pe_, this_host(), how);
    report(Report::Kind::kEnded, status, status != 0 ? cause : "");
    if (status != 0 && !reporting_) write_all(STDERR_FILENO, "oshrun: " + cause + "\n");
    return status;
  }

  void report(Report::Kind kind, int status, const std::string& text) const {
    if (reporting_) Report{kind, pe_, status, text}.send();
  }

  const PeWrapperArgs& args_;
  const Signals& signals_;
  const int pe_ = launched_pe(args_.launcher);
  const bool reporting_ = std::getenv(kReportsVariable) != nullptr;
  bool dismissed_ = false;  // The launcher is ending the job, so the PE's exit is not reported.
  std::optional<Report::Kind> told_of_init_;
  bool has_aborted_ = false;
  const std::string contact_ = value_of(kReportsVariable);
  Lifeline lifeline_{contact_, pe_};
  bool cut_off_ = false;
  std::optional<ControlBlock> control_;
  OutputForwarder forwarder_{args_.options.output, args_.layout.n_pes()};
};

}  // namespace

Command PeWrapperArgs::to_words(LauncherKind launcher, const Layout& layout, const Command& job) {
  Command words = {std::string(kTasks[static_cast<size_t>(launcher)].flag), layout.text()};
  for (const std::string& word : job) words.push_back(kShield + word);
  return words;
}

std::optional<PeWrapperArgs> PeWrapperArgs::parse(std::span<char* const> words) {
  if (words.size() < 2) return std::nullopt;
  const auto* task = std::ranges::find(kTasks, std::string_view(words[0]), &Task::flag);
  if (task == kTasks.end()) return std::nullopt;
  const std::optional<Layout> layout = Layout::parse(words[1]);
  if (!layout) throw Error("{} {:?} is not valid", words[0], std::string_view(words[1]));
  std::vector<char*> job;
  for (char* word : words.subspan(2)) job.push_back(word[0] == kShield ? word + 1 : word);
  return PeWrapperArgs{static_cast<LauncherKind>(task - kTasks.begin()), *layout,
                       Options::parse(job)};
}

int run_pe_wrapper(const PeWrapperArgs& args, const Signals& signals, const File& owner,
                   pid_t starter) {
  const DaemonWatch daemon(starter);
  PeWrapper wrapper(args, signals);
  const int status = wrapper.run(owner);
  Descendants::kill_all();
  if (status != 0 || wrapper.is_cut_off()) daemon.end_if_it_lingers();
  return status;
}

}  // namespace pgas::oshrun
