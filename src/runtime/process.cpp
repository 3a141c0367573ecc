#include "runtime/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "core/error.hpp"
#include "core/no_yield.hpp"
#include "core/version.hpp"
#include "debug/check/threads.hpp"
#include "debug/program.hpp"
#include "runtime/ending.hpp"
#include "runtime/launcher.hpp"

namespace pgas::process {

constinit AddressMap addresses;

namespace {

// Nothing here has a destructor: the program's own may still call us.
constinit std::atomic<Bootstrap*> launcher = nullptr;
constinit std::atomic<int> granted_level = 0;
constinit std::atomic<bool> called_global_exit = false;
constinit bool forked = false;
constinit std::mutex nesting_mutex;
constinit int nesting = 0;

int pe_for_messages() noexcept {
  const Bootstrap* known = launcher.load();
  return known != nullptr ? known->pe() : Bootstrap::presumed_pe();
}

Ending end_job(Ending::Kind kind, int status) noexcept {
  const Ending ending{
      .kind = kind, .status = static_cast<uint8_t>(status), .pe = pe_for_messages()};
  Bootstrap* known = launcher.load();
  if (known == nullptr || forked) return ending;
  const Ending first = known->end_job(ending);
  try {
    if (Job* job = running_job.load()) job->announce(first);
  } catch (const std::exception&) {
    // The network is what has failed, and so the launcher will kill the others.
  }
  return first;
}

void after_fork_in_child() noexcept {
  forked = true;
  take_leave_of(nullptr);
  addresses.clear();
  try {
    if (const Job* parents = running_job.exchange(nullptr)) parents->disown();
  } catch (const std::exception& error) {
    fail("fork", error.what());
  }
}

void introduce(const Settings& settings) {
  for (const std::string& warning : misspelt_settings(environ)) report(0, "warning: " + warning);
  if (settings.print_version || settings.print_info) fmt::print("{}\n", version_line());
  if (settings.print_info) fmt::print("{}", describe_settings());
}

void start_job() {
  // Joining the launcher starts threads too, and comes before the settings are read.
  std::optional<debug::StartingLibraries> starting;
  if (std::getenv("PGAS_CHECK") != nullptr) starting.emplace();
  const bool first = launcher.load() == nullptr;
  if (first) {
    launcher = join_launcher(heed).release();
    take_leave_of(launcher);
    pthread_atfork(nullptr, nullptr, after_fork_in_child);
  }
  const Settings settings = read_settings();
  if (first && launcher.load()->pe() == 0) introduce(settings);
  running_job = new Job(*launcher, settings, Globals::of_this_process(), addresses);
}

}  // namespace

void throw_no_job() {
  if (forked) throw Error("called in a forked child, which is not a PE");
  leave_if_job_is_over();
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
  const NoYield holding_the_lock;
  if (--nesting > 0) {
    debug::meet_quietly_as("finalize", job().teams().world());
    return job().teams().world().barrier();
  }
  job().finish();
  const std::unique_ptr<Job> finished(running_job.exchange(nullptr));
}

void init_until_exit(int thread_level) {
  static constinit std::atomic_flag called;
  if (called.test_and_set()) return;
  init(thread_level);
  on_exit(
      [](int status, void*) {
        // A PE that has failed must not wait for the others.
        if (status != 0) return;
        try {
          const debug::Visit visit("exit");
          finalize();
        } catch (const std::exception& error) {
          fail("exit", error.what());
        }
      },
      nullptr);
}

int thread_level() noexcept { return granted_level; }

const Bootstrap& bootstrap() {
  const Bootstrap* known = launcher.load(std::memory_order_acquire);
  if (known == nullptr) throw_no_job();
  return *known;
}

void global_exit(int status) {
  called_global_exit = true;
  leave_normally(end_job(Ending::Kind::kGlobalExit, status).status);
}

void check_job() {
  // A thread of the library must not run the program's exit handlers.
  if (debug::Visit::current() == nullptr) return;
  leave_if_job_is_over();
  launcher.load()->answer_any_inquiry(
      [] { return debug::whereabouts_of(*debug::Visit::current()); });
}

void heed(Ending ending) {
  if (Bootstrap* known = launcher.load()) ending = known->end_job(ending);
  // The caller of a global exit is on its way out, and must get to its exit handlers however
  // slowly.
  if (ending.kind != Ending::Kind::kGlobalExit || !called_global_exit) on_job_ended(ending);
}

void fail(std::string_view call, std::string_view cause) noexcept {
  report(pe_for_messages(), fmt::format("{}: {}", call, cause));
  end_job(Ending::Kind::kFailure, EXIT_FAILURE);
  leave_at_once(EXIT_FAILURE);
}

}  // namespace pgas::process
