#include "runtime/exit/teardown_guard.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "bootstrap/bootstrap.hpp"
#include "core/os/file.hpp"
#include "core/os/mpi.hpp"
#include "core/os/thread.hpp"

namespace pgas {
namespace {

constinit std::atomic<pid_t> surviving_thread = 0;
void (*after_a_crash)() = nullptr;
constinit int own_pe = 0;

// The remaining exit handlers run on this stack, as the crash may have been a stack overflow.
alignas(16) constinit std::array<std::byte, kMiB> spare_stack{};

void on_crash(int signal) {
  while (gettid() != surviving_thread) pause();
  std::array<char, 160> line{};
  const auto written = fmt::format_to_n(
      line.data(), line.size(),
      "pgas: PE {}: an exit handler or destructor crashed with SIG{} after shmem_global_exit\n",
      own_pe, sigabbrev_np(signal));
  write_all(STDERR_FILENO, {line.data(), written.out});
  after_a_crash();
}

}  // namespace

void survive_crashes(void (*go_on)()) {
  surviving_thread = gettid();
  after_a_crash = go_on;
  own_pe = presumed_pe();
  // An MPI's UCX has handlers for these signals. Its destructor would put back those that it found.
  if (void* disable = mpi::find_symbol("ucs_debug_disable_signals")) {
    reinterpret_cast<void (*)()>(disable)();
  }
  const stack_t stack{spare_stack.data(), 0, spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = on_crash;
  action.sa_flags = SA_NODEFER | SA_ONSTACK;
  sigset_t crashes;
  sigemptyset(&crashes);
  for (const int signal : kCrashSignals) {
    sigaction(signal, &action, nullptr);
    sigaddset(&crashes, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &crashes, nullptr);
}

void limit_time_to_exit(void (*give_up)()) {
  try {
    start_thread("pgas/exit", [give_up] {
      constexpr std::chrono::milliseconds kSlice{100};
      for (std::chrono::milliseconds left = kTimeToExit; left.count() > 0;) {
        std::this_thread::sleep_for(kSlice);
        left = reader_is_behind() ? kTimeToExit : left - kSlice;
      }
      give_up();
    }).detach();
  } catch (const Error&) {
    // The launcher has a time limit of its own.
  }
}

}  // namespace pgas
