#include "runtime/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "bootstrap/launcher.hpp"
#include "core/error.hpp"
#include "core/os/mpi.hpp"
#include "core/os/program_threads.hpp"
#include "core/progress/no_yield.hpp"
#include "core/version.hpp"
#include "debug/program.hpp"
#include "runtime/exit/early_finish.hpp"
#include "runtime/exit/exit.hpp"
#include "runtime/exit/last_thread.hpp"

namespace pgas::process {

constinit AddressMap addresses;

namespace {

// Nothing here has a destructor: the program's destructors may still call us.
constinit std::atomic<Bootstrap*> launcher = nullptr;
constinit std::atomic<int> granted_level = 0;
constinit std::atomic<bool> called_global_exit = false;
constinit std::atomic<bool> called_start_pes = false;
constinit std::atomic<bool> finalized_at_exit = false;
constinit bool forked = false;
constinit std::mutex nesting_mutex;
constinit int nesting = 0;
constinit pid_t initializing_thread = 0;

ExitReason end_job(ExitReason::Kind kind, int status) noexcept {
  const ExitReason reason{
      .kind = kind, .status = static_cast<uint8_t>(status), .pe = pe_for_messages()};
  Bootstrap* known = launcher.load();
  if (known == nullptr || forked) return reason;
  const ExitReason first = known->end_job(reason);
  try {
    if (Job* job = running_job.load()) job->announce(first);
  } catch (const std::exception&) {
    // The network is what has failed, and so the launcher will kill the others.
  }
  return first;
}

void after_fork_in_child() noexcept {
  forked = true;
  ignore_exit();
  try {
    if (const Job* parents = take_running_job()) parents->disown();
  } catch (const std::exception& error) {
    fail("fork", error.what());
  }
  addresses.clear();
}

void introduce(const Settings& settings) {
  for (const std::string& warning : misspelt_settings(environ)) report(0, "warning: " + warning);
  if (settings.print_version || settings.print_info) fmt::print("{}\n", version_line());
  if (settings.print_info) fmt::print("{}", describe_settings());
}

// Otherwise MPI's collectives would quietly work on a world of one.
void require_mpi_of_the_same_size() {
  const int n_pes = launcher.load()->n_pes();
  std::optional<int> ranks = mpi::world_size();
  if (!ranks && launcher_is_ours_alone() && mpi::has_started()) ranks = 1;
  if (ranks.value_or(n_pes) == n_pes) return;
  throw Error(
      "MPI_COMM_WORLD has {} {}, but the job has {} {}; start a program that uses both with a "
      "launcher that both can join, such as the MPI's own mpiexec",
      *ranks, ranks == 1 ? "rank" : "ranks", n_pes, n_pes == 1 ? "PE" : "PEs");
}

void finish_job(FinalizeWatch::Cause cause) {
  const NoYield holding_the_lock;
  require_mpi_of_the_same_size();
  job().finish(cause);
  if (!mpi::world_size()) tell_oshrun(ControlBlock::Stage::kFinished);
  nesting = 0;
}

// Whether this thread, a watchdog for example, may race with another thread that is in the library
// and takes no locks.
bool may_race_with_another_thread() {
  return granted_level != SHMEM_THREAD_MULTIPLE && gettid() != initializing_thread &&
         !sleep_of_threads_not({gettid()});
}

// However deeply its inits nest, a PE that exits with 0 enters the outermost finalize.
void finalize_at_exit() {
  // An exit from a handler or a signal handler has left the library in the middle of a call.
  if (running_job == nullptr || debug::CallFrame::current() != nullptr) return;
  try {
    const debug::CallFrame frame("exit");
    const std::lock_guard lock(nesting_mutex);
    if (nesting == 0 || may_race_with_another_thread()) return;
    tell_oshrun(called_start_pes ? ControlBlock::Exit::kExitedAfterStartPes
                                 : ControlBlock::Exit::kExited);
    finish_job(FinalizeWatch::Cause::kExit);
    finalized_at_exit = true;
    tell_oshrun(ControlBlock::Exit::kNone);
    job().close_unused_memory();
    // The program has not said that its other threads are finished with the library.
    if (!sleep_of_threads_not({gettid()})) return;
    const std::unique_ptr<Job> finished(take_running_job());
    finished->leave_memory_mapped();
  } catch (const std::exception& error) {
    fail("exit", error.what());
  }
}

void start_job() {
  const StartingLibraries starting;
  initializing_thread = gettid();
  finalized_at_exit = false;
  const bool first = launcher.load() == nullptr;
  if (first) {
    launcher = join_launcher(on_remote_exit).release();
    if (const auto thread = launcher.load()->library_thread()) count_as_library_thread(*thread);
    watch_for_exit(*launcher, finalize_at_exit);
    exit_after_the_programs_last_thread();
    pthread_atfork(nullptr, nullptr, after_fork_in_child);
  }
  const Settings settings = read_settings();
  if (first && launcher.load()->pe() == 0) introduce(settings);
  require_mpi_of_the_same_size();
  const bool has_modes = debug::Modes::wanted(settings) != 0;
  if (has_modes) early_finish::expect_modes();
  running_job = new Job(*launcher, settings, Globals::of_this_process(), addresses);
  if (has_modes) early_finish::admit_modes(job().report_writer());
  tell_oshrun(ControlBlock::Stage::kRunning);
}

}  // namespace

void throw_no_job() {
  if (forked) throw Error("called in a forked child, which is not a PE");
  leave_if_job_is_over();
  yield_to_an_exiting_thread();
  if (launcher.load() == nullptr) throw Error("called before shmem_init");
  throw Error("called after shmem_finalize");
}

bool cut_off() noexcept { return forked || leaving(); }

void init(int thread_level) {
  if (forked) throw_no_job();
  const std::lock_guard lock(nesting_mutex);
  granted_level = nesting == 0 ? thread_level : std::max(granted_level.load(), thread_level);
  if (nesting == 0) start_job();
  if (granted_level == SHMEM_THREAD_MULTIPLE) job().admit_threads();
  ++nesting;
}

void finalize() {
  if (cut_off()) return;
  if (launcher.load() == nullptr) throw_no_job();
  const std::lock_guard lock(nesting_mutex);
  if (nesting == 0) return;
  if (nesting == 1) {
    finish_job(FinalizeWatch::Cause::kCall);
    const std::unique_ptr<Job> finished(take_running_job());
    return;
  }
  const NoYield holding_the_lock;
  --nesting;
  debug::enter_quieting_collective("finalize", job().teams().world());
  job().teams().world().barrier();
}

void init_once(int thread_level) {
  if (called_start_pes.exchange(true)) return;
  init(thread_level);
  finalize_before_earlier_exit_handlers();
}

int thread_level() noexcept { return granted_level; }

bool is_initialized() noexcept { return running_job != nullptr && !finalized_at_exit; }

const Bootstrap& bootstrap() {
  const Bootstrap* known = launcher.load(std::memory_order_acquire);
  if (known == nullptr) throw_no_job();
  return *known;
}

void global_exit(int status) {
  called_global_exit = true;
  if (!forked) early_finish::tell_modes();
  const ExitReason first = end_job(ExitReason::Kind::kGlobalExit, status);
  if (!forked && first.kind == ExitReason::Kind::kGlobalExit) early_finish::write_reports();
  leave_normally(first.status);
}

void check_job() {
  // A thread of the library must not run the program's exit handlers.
  if (debug::CallFrame::current() == nullptr) return;
  leave_if_job_is_over();
  answer_state_query([] { return debug::wait_state_of(*debug::CallFrame::current()); });
}

void on_remote_exit(ExitReason reason) {
  if (Bootstrap* known = launcher.load()) reason = known->end_job(reason);
  // The caller of a global exit is on its way out, and must get to its exit handlers however
  // slowly.
  if (reason.kind == ExitReason::Kind::kGlobalExit) {
    if (called_global_exit) return;
    early_finish::tell_modes();
    early_finish::write_reports();
  }
  on_job_ended(reason);
}

int pe_for_messages() noexcept {
  const Bootstrap* known = launcher.load();
  return known != nullptr ? known->pe() : presumed_pe();
}

void fail(std::string_view call, std::string_view cause) noexcept {
  report(pe_for_messages(), fmt::format("{}: {}", call, cause));
  abort_job();
}

void abort_job() noexcept {
  const ExitReason first = end_job(ExitReason::Kind::kFailure, EXIT_FAILURE);
  if (first.kind != ExitReason::Kind::kGlobalExit) leave_at_once(EXIT_FAILURE);
  // A global exit settles the status, unless it claims a success that a mode has just disproved.
  if (first.status != 0 || !early_finish::is_telling_modes()) leave_at_once(first.status);
  tell_oshrun(ControlBlock::Exit::kFailedByAMode);
  leave_at_once(EXIT_FAILURE);
}

}  // namespace pgas::process
