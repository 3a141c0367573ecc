#include "runtime/exit/exit.hpp"

#include <stdio_ext.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "am/gate.hpp"
#include "runtime/exit/teardown_guard.hpp"
#include "runtime/job.hpp"
#include "runtime/running_job.hpp"

namespace pgas {
namespace {

constexpr int kNoStatus = -1;

// How long a thread of the program gets to notice a global exit, before it is taken to be busy.
constexpr std::chrono::milliseconds kNoticePeriod{50};

constinit std::atomic<int> global_status = kNoStatus;
constinit std::atomic<Bootstrap*> launcher_to_tell = nullptr;

// Only one thread may be in exit(), as two would each run some of the handlers. A thread claims
// this from within exit(): since glibc 2.41, a loser that is inside exit() would block a winner
// that is still outside.
constinit std::atomic<pid_t> exiting_thread = 0;
constinit std::atomic<bool> departing = false;

// Only `exiting_thread` uses the variables below.
constinit int own_status = kNoStatus;
void (*finalize_at_exit)() = nullptr;
constinit bool in_finalize_at_exit = false;
constinit bool crashed = false;
constinit const Job* torn_down_job = nullptr;

// Ends a finalize at exit. Calling exit() again there would skip other libraries' destructors, and
// those flush Fortran's units.
struct GlobalExit {};

[[noreturn]] void stop_for_good() noexcept {
  while (true) pause();
}

void claim_exit_or_stop() noexcept {
  pid_t found = 0;
  if (!exiting_thread.compare_exchange_strong(found, gettid()) && found != gettid()) {
    stop_for_good();
  }
}

// Neither this flush nor exit() may wait for a thread that is reading a stream.
void flush_stdio() noexcept {
  __fsetlocking(stdin, FSETLOCKING_BYCALLER);
  fcloseall();  // The GNU C library only flushes them, and they stay open.
}

void flush_standard_streams() noexcept {
  std::cout.flush();
  std::clog.flush();
  std::fflush(stdout);
}

[[noreturn]] void depart_with(int status) noexcept {
  departing = true;
  if (Bootstrap* launcher = launcher_to_tell) launcher->depart();
  _exit(status);
}

// The launcher may kill us after depart(), so this runs after all handlers and destructors.
void leave_last_of_all(int /*status*/, void* /*unused*/) {
  if (const Job* job = torn_down_job) job->close_unused_memory();
  if (const int status = global_status; status != kNoStatus) leave_at_once(status);
  if (Bootstrap* launcher = launcher_to_tell) launcher->depart();
}

void note_exit(int status, void* /*unused*/) {
  if (launcher_to_tell == nullptr) return;
  claim_exit_or_stop();
  own_status = status & 0xff;
}

void guard_teardown() {
  static constinit std::atomic_flag guarded;
  if (guarded.test_and_set()) return;
  limit_time_to_exit([] {
    if (departing) return;  // depart() only waits for other PEs, and has its own time limit.
    report(presumed_pe(),
           fmt::format("exit handlers and destructors were cut short {} s after shmem_global_exit",
                       kTimeToExit.count()));
    if (ftrylockfile(stdout) == 0) fflush_unlocked(stdout);
    depart_with(global_status);
  });
}

// A handler that is registered this early runs after the destructors of all libraries.
[[gnu::constructor]] void prepare_for_a_crash_among_destructors() {
  on_exit([](int status, void*) { crashed ? leave_last_of_all(status, nullptr) : void(); },
          nullptr);
}

void finalize_unless_failed(int status) noexcept {
  if (launcher_to_tell == nullptr || status != 0 || in_global_exit()) return;
  flush_standard_streams();
  in_finalize_at_exit = true;
  try {
    finalize_at_exit();
  } catch (const GlobalExit&) {
    // The exit goes on, and leave_last_of_all() gives it the job's status.
  }
  in_finalize_at_exit = false;
}

// This runs after the program's exit handlers, and the destructors of libraries that use ours.
[[gnu::destructor]] void on_library_exit() noexcept { finalize_among_destructors(); }

// Only `exiting_thread` calls this.
void begin_teardown() {
  // A collective in an exit handler would pair with whichever one the other PEs are waiting in.
  if (const Job* job = process::take_running_job()) torn_down_job = job;
  guard_teardown();
  survive_crashes([] {
    crashed = true;
    std::exit(global_status);
  });
  flush_standard_streams();
  flush_stdio();
}

// exit() destroys the calling thread's thread-local variables before any handler has run.
struct StartOfExit {
  ~StartOfExit() {
    if (launcher_to_tell == nullptr && !in_global_exit()) return;
    claim_exit_or_stop();
    on_exit(note_exit, nullptr);
    if (in_global_exit()) begin_teardown();
  }
};

}  // namespace

void watch_for_exit(Bootstrap& launcher, void (*finalize)()) {
  finalize_at_exit = finalize;
  launcher_to_tell = &launcher;
  on_exit(note_exit, nullptr);
  if (gettid() == getpid()) {
    static thread_local const StartOfExit watch;
  }
}

void finalize_before_earlier_exit_handlers() {
  on_exit(
      [](int status, void* unused) {
        note_exit(status, unused);
        finalize_unless_failed(own_status);
      },
      nullptr);
}

void finalize_among_destructors() noexcept {
  static constinit std::atomic_flag called;
  if (launcher_to_tell == nullptr || called.test_and_set()) return;
  on_exit(leave_last_of_all, nullptr);
  finalize_unless_failed(own_status);
}

void exit_for_the_program(int status) {
  yield_to_an_exiting_thread();
  static thread_local const StartOfExit start;
  std::exit(status);
}

void ignore_exit() noexcept {
  launcher_to_tell = nullptr;
  exiting_thread = 0;
  global_status = kNoStatus;
}

// A call from within an exit handler goes on with the handlers that are left.
void leave_normally(int status) {
  global_status = status;
  guard_teardown();
  if (leaving()) begin_teardown();
  // The way into exit() needs the loader's lock, which a thread in dlopen may hold for long.
  if (exiting_thread == 0) flush_stdio();
  exit_for_the_program(status);
}

void leave_at_once(int status) noexcept {
  flockfile(stdout);
  flush_standard_streams();
  flush_stdio();
  depart_with(status);
}

void on_job_ended(ExitReason reason) {
  if (reason.kind == ExitReason::Kind::kFailure) leave_at_once(reason.status);
  global_status = reason.status;
  guard_teardown();
  std::this_thread::sleep_for(kNoticePeriod);
  if (exiting_thread == 0) leave_normally(reason.status);
}

void leave_if_job_is_over() {
  const int status = global_status.load(std::memory_order_relaxed);
  if (status == kNoStatus) return;
  if (!leaving() || !in_finalize_at_exit || am::Callback::running()) leave_normally(status);
  begin_teardown();
  NetworkHalt::now();  // The engine may have requests in the frames that the throw unwinds.
  throw GlobalExit{};
}

bool in_global_exit() noexcept { return global_status != kNoStatus; }

bool leaving() noexcept { return in_global_exit() && exiting_thread == gettid(); }

void yield_to_an_exiting_thread() noexcept {
  if (const pid_t exiting = exiting_thread; exiting != 0 && exiting != gettid()) stop_for_good();
}

}  // namespace pgas
