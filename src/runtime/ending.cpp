#include "runtime/ending.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "runtime/running_job.hpp"

namespace pgas {
namespace {

constexpr int kNoStatus = -1;

// How long a thread of the program gets to notice a global exit, before it is taken to be busy.
constexpr std::chrono::milliseconds kNoticePeriod{50};

std::atomic<int> exit_status = kNoStatus;
std::atomic<pid_t> leaving_thread = 0;
std::atomic<Bootstrap*> launcher_to_tell = nullptr;

bool claim_exit() noexcept {
  pid_t nobody = 0;
  return leaving_thread.compare_exchange_strong(nobody, gettid());
}

void flush_streams() noexcept {
  std::cout.flush();
  std::clog.flush();
  std::fflush(stdout);
  fcloseall();  // Unlike fflush(nullptr), it does not wait for a thread that is reading stdin.
}

void depart() noexcept {
  if (Bootstrap* launcher = launcher_to_tell) launcher->depart();
}

// This runs after the program's exit handlers, and the destructors of libraries that use ours.
[[gnu::destructor]] void depart_at_exit() noexcept {
  // From then on the launcher may kill us, before stdio has had its turn.
  if (in_global_exit()) flush_streams();
  depart();
}

}  // namespace

void take_leave_of(Bootstrap* launcher) noexcept { launcher_to_tell = launcher; }

void leave_normally(int status) {
  exit_status = status;
  // A collective in an exit handler would pair with whichever one the other PEs are waiting in.
  process::running_job = nullptr;
  if (claim_exit()) std::exit(status);
  // One of the program's exit handlers needs PEs that have gone.
  if (leaving()) leave_at_once(status);
  while (true) pause();
}

void leave_at_once(int status) noexcept {
  // The lock stays ours, so that a running thread adds no half of a line.
  flockfile(stdout);
  flush_streams();
  depart();
  _exit(status);
}

void on_job_ended(Ending ending) {
  if (ending.kind == Ending::Kind::kGlobalExit) {
    exit_status = ending.status;
    std::this_thread::sleep_for(kNoticePeriod);
  }
  if (claim_exit()) leave_at_once(ending.status);
}

void leave_if_job_is_over() {
  if (const int status = exit_status.load(std::memory_order_relaxed); status != kNoStatus) {
    leave_normally(status);
  }
}

bool in_global_exit() noexcept { return exit_status != kNoStatus; }

bool leaving() noexcept { return leaving_thread != 0 && leaving_thread == gettid(); }

}  // namespace pgas
