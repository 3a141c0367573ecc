#include "oshrun/local/supervisor.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>

#include "core/error.hpp"
#include "oshrun/local/output_forwarder.hpp"
#include "oshrun/local/state_query.hpp"

namespace pgas::oshrun {
namespace {

using namespace std::chrono_literals;

// After a failure PEs only flush their output.
constexpr auto kTimeToFlush = 300ms;

// The status of gdb -return-child-result if its program has never run, or has been killed.
constexpr int kGdbSawNoExit = 255;

std::string describe_failure(int pe) {
  return fmt::format("PE {} ended the job because of the error above", pe);
}

}  // namespace

std::string describe_timeout(std::chrono::duration<double> timeout) {
  return fmt::format("the job timed out after {} s (--timeout)", timeout.count());
}

Supervisor::Supervisor(const ControlBlock& control, std::vector<pid_t> pids, const Signals& signals,
                       File remarks, std::optional<int> debugged_pe)
    : control_(control),
      signals_(signals),
      pids_(std::move(pids)),
      running_(pids_.size()),
      remarks_(std::move(remarks)),
      debugged_pe_(debugged_pe) {}

Outcome Supervisor::run(std::optional<std::chrono::duration<double>> timeout, int owner) {
  if (timeout)
    deadline_ = timeout_at_ = Clock::now() + std::chrono::ceil<Clock::duration>(*timeout);
  while (running_ > 0) {
    std::array<pollfd, 3> events{{{signals_.descriptor(), POLLIN, 0},
                                  {owner, 0, 0},
                                  {job_is_ending_ ? -1 : control_.exit_event(), POLLIN, 0}}};
    const std::chrono::milliseconds wait = time_to_wait();
    const Clock::time_point due = Clock::now() + wait;
    poll(events.data(), events.size(), static_cast<int>(wait.count()));
    if (const Clock::time_point now = Clock::now(); now > due) allow_for_stop(now - due);
    if (events[1].revents != 0) return {};
    if (events[0].revents != 0) {
      if (const auto signal = signals_.next_to_forward()) forward(*signal);
    }
    reap();
    on_exit_by_a_pe();
    judge_departures();
    if (const auto pe = job_is_ending_ ? std::nullopt : exit_notice_.look()) {
      write_all(remarks_.get(), ExitNotice::text_for(*pe));
    }
    // PEs cannot flush their output faster than it is read.
    if (in_global_exit() && !only_gdb_is_left_ && reader_is_behind())
      deadline_ = Clock::now() + kTimeToExitAtMost;
    if (running_ > 0 && deadline_ && Clock::now() >= *deadline_) {
      if (job_is_ending_ && leave_it_to_gdb()) continue;
      if (only_gdb_is_left_ && timeout) record(kTimeoutStatus, describe_timeout(*timeout));
      if (in_global_exit() && !only_gdb_is_left_) note_straggler();
      if (job_is_ending_) break;
      record(kTimeoutStatus, describe_timeout(timeout.value_or(0s)) +
                                 describe_wait_states(query_wait_states(control_, pids_)));
      end_job();
    }
  }
  return outcome_;
}

void Supervisor::forward(int signal) const {
  for (int pe = 0; const pid_t pid : pids_) {
    // An interrupt is for gdb alone.
    const bool is_spared = signal == SIGINT && debugged_pe_.value_or(pe) != pe;
    if (pid != 0 && !is_spared) kill(pid, signal);
    ++pe;
  }
}

void Supervisor::reap() {
  int wait_status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
    const auto found = std::ranges::find(pids_, pid);
    if (found == pids_.end()) continue;  // An orphan that we adopted.
    *found = 0;
    --running_;
    on_exit_by_a_pe();  // If a PE has ended the job, that explains this exit.
    on_exit(static_cast<int>(found - pids_.begin()), wait_status);
  }
}

void Supervisor::on_exit(int pe, int wait_status) {
  const int status = exit_status_of(wait_status);
  const bool killed = WIFSIGNALED(wait_status);
  if (only_gdb_is_left_) return;
  if (pe == debugged_pe_ && status == kGdbSawNoExit && !job_is_ending_) {
    record(EXIT_FAILURE, fmt::format("gdb has quit, and PE {} had not exited by itself", pe));
    return end_job();
  }
  // The status of a job that is ending is settled. A crash is still reported if the job would
  // otherwise look like a success.
  if (job_is_ending_) {
    if (control_.slot(pe).exit == ControlBlock::Exit::kFailedByAMode) {
      record(EXIT_FAILURE, describe_failure(pe));
    }
    if (killed && outcome_.messages.empty()) {
      outcome_.messages.push_back(
          fmt::format("PE {} {} as the job ended", pe, describe_end(wait_status)));
    }
    return;
  }
  const char* when = has_finalized(pe) ? " after shmem_finalize" : "";
  if (status != 0) record(status, fmt::format("PE {} {}{}", pe, describe_end(wait_status), when));
  if (killed && !has_finalized(pe)) return end_job();
  departures_.push_back({pe, status, killed, Clock::now()});
}

void Supervisor::on_exit_by_a_pe() {
  const ExitReason reason = control_.reason();
  if (job_is_ending_ || reason.kind == ExitReason::Kind::kNone) return;
  job_is_ending_ = true;
  if (reason.kind == ExitReason::Kind::kFailure) {
    record(reason.status, describe_failure(reason.pe));
    deadline_ = Clock::now() + kTimeToFlush;
    return;
  }
  if (reason.status != 0) {
    record(reason.status,
           fmt::format("PE {} called shmem_global_exit with status {}", reason.pe, reason.status));
  }
  deadline_ = Clock::now() + kTimeToExitAtMost;
}

void Supervisor::judge_departures() {
  for (const Departure& departure : departures_) {
    if (job_is_ending_ || running_ == 0 || Clock::now() < departure.when + kTimeToFollow) return;
    if (!is_missed(departure)) continue;
    if (outcome_.status == 0 && all_that_run_have_exited()) {
      // The other PEs only wait in finalize for this PE, which has skipped finalize with _exit.
      control_.end_job({.kind = ExitReason::Kind::kGlobalExit, .pe = departure.pe});
      return on_exit_by_a_pe();
    }
    if (departure.status == 0) {
      const ControlBlock::PeSlot& slot = control_.slot(departure.pe);
      record(
          EXIT_FAILURE,
          fmt::format("PE {} exited without calling {}, while other PEs still need it",
                      departure.pe, slot.begun == slot.finished ? "shmem_init" : "shmem_finalize"));
    }
    end_job();
  }
}

bool Supervisor::is_missed(const Departure& departure) const {
  if (departure.killed || (departure.status != 0 && !has_finalized(departure.pe))) return true;
  const uint32_t finished = control_.slot(departure.pe).finished;
  for (int pe = 0; pe < control_.n_pes(); ++pe) {
    if (pids_[static_cast<size_t>(pe)] != 0 && control_.slot(pe).begun > finished) return true;
  }
  return false;
}

bool Supervisor::all_that_run_have_exited() const {
  for (int pe = 0; const pid_t pid : pids_) {
    if (control_.slot(pe++).exit == ControlBlock::Exit::kNone && pid != 0) return false;
  }
  return true;
}

bool Supervisor::has_finalized(int pe) const {
  const ControlBlock::PeSlot& slot = control_.slot(pe);
  return slot.finished > 0 && slot.finished == slot.begun;
}

bool Supervisor::in_global_exit() const {
  return job_is_ending_ && control_.reason().kind == ExitReason::Kind::kGlobalExit;
}

void Supervisor::note_straggler() {
  const auto running = std::ranges::find_if(pids_, [](pid_t pid) { return pid != 0; });
  outcome_.messages.push_back(
      fmt::format("PE {} was killed, as it had not exited {} s after shmem_global_exit",
                  running - pids_.begin(), kTimeToExit.count()));
}

// The user may still be looking at the PE, so gdb outlasts the job, though not --timeout.
bool Supervisor::leave_it_to_gdb() {
  if (!debugged_pe_ || only_gdb_is_left_ || outcome_.status == kTimeoutStatus) return false;
  const pid_t gdb = pids_[static_cast<size_t>(*debugged_pe_)];
  if (gdb == 0) return false;
  for (const pid_t pid : pids_) {
    if (pid != 0 && pid != gdb) kill(pid, SIGKILL);
  }
  outcome_.messages.emplace_back("the job has ended; quit gdb when you are done");
  for (const std::string& message : std::exchange(outcome_.messages, {})) {
    write_all(remarks_.get(), fmt::format("oshrun: {}\n", message));
  }
  only_gdb_is_left_ = true;
  deadline_ = timeout_at_;
  return true;
}

void Supervisor::record(int status, std::string message) {
  // A failure that strikes many PEs at once needs no line for each.
  if (outcome_.status == status) return;
  if (outcome_.status == 0) outcome_.status = status;
  outcome_.messages.push_back(std::move(message));
}

void Supervisor::end_job() {
  job_is_ending_ = true;
  control_.end_job(
      {.kind = ExitReason::Kind::kFailure, .status = static_cast<uint8_t>(outcome_.status)});
  deadline_ = Clock::now() + kTimeToFlush;
}

// Ctrl-Z stops the PEs together with us, so time spent stopped does not count against them.
void Supervisor::allow_for_stop(Clock::duration stop) {
  if (job_is_ending_ && deadline_) *deadline_ += stop;
  for (Departure& departure : departures_) departure.when += stop;
}

std::chrono::milliseconds Supervisor::time_to_wait() const {
  std::chrono::milliseconds wait(INT_MAX);
  if (!exit_notice_.was_given()) wait = ExitNotice::kTimeBetweenLooks;
  if (!departures_.empty() || in_global_exit()) wait = kRecheckInterval;
  if (deadline_) {
    wait = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now()), 0ms,
                      wait);
  }
  return wait;
}

}  // namespace pgas::oshrun
