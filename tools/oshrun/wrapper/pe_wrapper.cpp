#include "oshrun/wrapper/pe_wrapper.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "bootstrap/local/control_block.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "oshrun/local/descendants.hpp"
#include "oshrun/local/exit_notice.hpp"
#include "oshrun/local/launch.hpp"
#include "oshrun/local/output_forwarder.hpp"
#include "oshrun/local/supervisor.hpp"
#include "oshrun/remote/lifeline.hpp"
#include "oshrun/remote/reports.hpp"
#include "oshrun/wrapper/daemon_watch.hpp"

namespace pgas::oshrun {
namespace {

constexpr std::string_view kUnderSrun = "--task-of-srun";
constexpr std::string_view kUnderMpirun = "--task-of-mpirun";

// Prefixes each argument, so that no launcher drops the argument or interprets it, as they do ":".
constexpr char kShield = '+';

int launched_pe() {
  const char* rank = std::getenv("PMIX_RANK");
  const auto pe = parse_integer(rank != nullptr ? rank : "");
  if (!pe) throw Error("the launcher has not set PMIX_RANK, so it is no PMIx launcher");
  return *pe;
}

std::string slurm_step() {
  const char* job = std::getenv("SLURM_JOB_ID");
  const char* step = std::getenv("SLURM_STEP_ID");
  return job != nullptr && step != nullptr ? fmt::format("{}.{}", job, step) : "";
}

std::string contact_for_lifeline() {
  const char* contact = std::getenv(kReportsVariable);
  return contact != nullptr ? contact : "";
}

class PeWrapper {
 public:
  PeWrapper(const PeWrapperArgs& args, const Signals& signals) : args_(args), signals_(signals) {
    unsetenv(kReportsVariable);
    // mpirun signals the whole process group, and the PE must not get a carrier signal.
    if (!args.under_srun) setpgid(0, 0);
  }

  int run(const File& owner) {
    report(Report::Kind::kStarted, 0, slurm_step());
    try {
      const std::optional<int> wait_status = await(start(), owner);
      return wait_status ? conclude(*wait_status) : EXIT_FAILURE;
    } catch (const CannotRun& failure) {
      end(failure.status, fmt::format("PE {} on {} {}", pe_, this_host(), failure.cause));
      return failure.status;
    }
  }

  // After run(): whether this host can no longer reach oshrun's.
  bool is_cut_off() { return cut_off_ || !lifeline_.confirm(); }

 private:
  pid_t start() {
    const Options& options = args_.options;
    const Layout::LocalRank local = args_.layout.local_rank_of(pe_);
    const std::vector<cpu_set_t> cpus = cpus_of_pes(options.binding, local.host_pes);
    set_job_variables(options, args_.layout.n_pes());
    set_variable(kPeVariable, std::to_string(pe_));
    control_ = ControlBlock::create({.of_a_pe_wrapper = true, .variables = variables_to_keep()});

    // Without tags the PE keeps the launcher's streams, which may be terminals.
    std::array<File, 2> output;
    if (options.tag_output) output = forwarder_.connect(pe_);
    Spawner spawner(options.program_of(pe_).command);
    const pid_t pid = spawner.start([&] {
      take_slot(control_->slot(0), options.program_of(pe_));
      if (options.tag_output) redirect_output(output);
      bind_to(cpus, local.index);
      signals_.restore_mask();
    });
    spawner.confirm();
    if (options.tag_output) forwarder_.start();
    return pid;
  }

  std::optional<int> await(pid_t pid, const File& owner) {
    for (ExitNotice exit_notice(*control_);;) {
      std::array<pollfd, 3> events{
          {{signals_.descriptor(), POLLIN, 0}, {owner.get(), 0, 0}, lifeline_.event()}};
      poll(events.data(), events.size(), static_cast<int>(ExitNotice::kTimeBetweenLooks.count()));
      cut_off_ = events[2].revents != 0 && lifeline_.is_lost();
      if (events[1].revents != 0 || cut_off_) return std::nullopt;
      if (exit_notice.look()) tell_of_early_exit();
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

  void on_signal(int signal, pid_t pid) {
    // Slurm signals every process of a step itself.
    if (!args_.under_srun) kill(pid, carried_by(signal));
    dismissed_ |= !args_.under_srun && signal == SIGTERM;
    report(dismissed_ ? Report::Kind::kDismissed : Report::Kind::kSignalled, 0, "");
  }

  int conclude(int wait_status) {
    Descendants::kill_all();
    forwarder_.finish();
    const int status = exit_status_of(wait_status);
    if (dismissed_) return status;
    end(status, fmt::format("PE {} on {} {}", pe_, this_host(), describe_end(wait_status)));
    // The launcher ends the others as soon as it learns of a failure.
    if (status != 0 && WIFEXITED(wait_status)) std::this_thread::sleep_for(kTimeToFollow);
    return status;
  }

  void end(int status, const std::string& cause) const {
    report(Report::Kind::kEnded, status, status != 0 ? cause : "");
    if (status != 0 && !reporting_) write_all(STDERR_FILENO, "oshrun: " + cause + "\n");
  }

  void report(Report::Kind kind, int status, const std::string& text) const {
    if (reporting_) Report{kind, pe_, status, text}.send();
  }

  const PeWrapperArgs& args_;
  const Signals& signals_;
  const int pe_ = launched_pe();
  const bool reporting_ = std::getenv(kReportsVariable) != nullptr;
  bool dismissed_ = false;  // The launcher is ending the job, so the PE's exit is not reported.
  Lifeline lifeline_{contact_for_lifeline(), pe_};
  bool cut_off_ = false;
  std::optional<ControlBlock> control_;
  OutputForwarder forwarder_{/*tag_lines=*/true};
};

}  // namespace

Command PeWrapperArgs::to_words(bool under_srun, const Layout& layout, const Command& job) {
  Command words = {std::string(under_srun ? kUnderSrun : kUnderMpirun), layout.text()};
  for (const std::string& word : job) words.push_back(kShield + word);
  return words;
}

std::optional<PeWrapperArgs> PeWrapperArgs::parse(std::span<char* const> words) {
  if (words.size() < 2 || (words[0] != kUnderSrun && words[0] != kUnderMpirun)) return std::nullopt;
  const std::optional<Layout> layout = Layout::parse(words[1]);
  if (!layout) throw Error("{} {:?} is not valid", words[0], std::string_view(words[1]));
  std::vector<char*> job;
  for (char* word : words.subspan(2)) job.push_back(word[0] == kShield ? word + 1 : word);
  return PeWrapperArgs{words[0] == kUnderSrun, *layout, Options::parse(job)};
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
