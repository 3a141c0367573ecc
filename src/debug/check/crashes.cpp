// Prints the backtrace of a PE that crashes, and then lets the signal kill it.
//
// The crashed thread may hold any lock, and malloc's often. So the handler only walks the stack,
// and a thread that was started beforehand reads the debug information. A timer ends the process
// if either gets stuck.
#include <fmt/format.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <ctime>

#include "core/config/settings.hpp"
#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/os/signal_stack.hpp"
#include "core/os/thread.hpp"
#include "debug/check/backtrace.hpp"
#include "debug/check/checks.hpp"

namespace pgas::debug {
namespace {

constexpr std::chrono::seconds kTimeForLines{5};
constexpr int kSecondsInAll = 8;

// A fault this close to the stack pointer is one on the stack's guard.
constexpr uintptr_t kNearTheStack = 64 * kKiB;

// Nothing here has a destructor, as the program's destructors may still crash.
struct Crash {
  std::atomic<pid_t> thread = 0;  // The first to crash, and the only one that is reported.
  std::atomic<int> signal = 0;
  std::atomic<bool> is_unwinding = false;
  std::atomic<bool> is_described = false;
  sigjmp_buf after_unwinding{};
  Backtrace backtrace;
  const std::string* description = nullptr;
};
constinit Crash crash;

constinit int own_pe = 0;
constinit pid_t own_process = 0;
constinit Thread* describer = nullptr;
constinit sem_t wake_describer{};

void restore_default(int signal) noexcept { std::signal(signal, SIG_DFL); }

void start_timer(int signal) noexcept {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  const itimerspec when{{}, {kSecondsInAll, 0}};
  timer_t timer{};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) timer_settime(timer, 0, &when, nullptr);
}

bool await_description() noexcept {
  sem_post(&wake_describer);
  // On a busy host, counted pauses could add up to more than the timer allows.
  const auto deadline = std::chrono::steady_clock::now() + kTimeForLines;
  while (!crash.is_described && std::chrono::steady_clock::now() < deadline) poll(nullptr, 0, 1);
  return crash.is_described && crash.description != nullptr;
}

void report_crash(const siginfo_t& info, ucontext_t& context) noexcept {
  const bool has_address = info.si_code > 0 && info.si_code != SI_KERNEL &&
                           (info.si_signo == SIGSEGV || info.si_signo == SIGBUS);
  const auto address = reinterpret_cast<uintptr_t>(info.si_addr);
  const bool overflowed = address - stack_pointer_in(context) + kNearTheStack < 2 * kNearTheStack;

  static constinit std::array<char, 16 * kKiB> text{};
  char* end = fmt::format_to(text.data(), "pgas: {} {}: crashed with SIG{}", pe_names.one,
                             own_pe + pe_names.first, sigabbrev_np(info.si_signo));
  if (has_address) {
    end = fmt::format_to(end, " at address {:#x}{}", address,
                         overflowed ? ", as its stack has overflowed" : "");
  }

  static constinit mcontext_t registers{};
  registers = context.uc_mcontext;
  if (sigsetjmp(crash.after_unwinding, 1) == 0) {
    crash.is_unwinding = true;
    crash.backtrace.capture(context, has_address ? std::optional(address) : std::nullopt);
  }
  crash.is_unwinding = false;
  context.uc_mcontext = registers;

  // In one write, so that the lines of several PEs do not mix.
  const bool has_lines = await_description();
  const auto room = static_cast<size_t>(text.data() + text.size() - end - 1);
  if (has_lines) end += crash.description->copy(end, room);
  *end++ = '\n';
  write_all(STDERR_FILENO, {text.data(), end});
  if (!has_lines) crash.backtrace.write_plainly(STDERR_FILENO);
}

void on_crash(int signal, siginfo_t* info, void* context) {
  pid_t first = 0;
  if (getpid() != own_process) {
    // A forked child is no PE.
  } else if (crash.thread.compare_exchange_strong(first, gettid())) {
    crash.signal = signal;
    start_timer(signal);
    report_crash(*info, *static_cast<ucontext_t*>(context));
  } else if (first == gettid() || info->si_code == SI_TIMER) {
    if (info->si_code != SI_TIMER && crash.is_unwinding) siglongjmp(crash.after_unwinding, 1);
    restore_default(crash.signal);
    raise(crash.signal);
  } else {
    while (true) pause();
  }
  // The signal arrives as the handler returns, so a core dump shows the place of the crash.
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, signal);
  pthread_sigmask(SIG_BLOCK, &own, nullptr);
  restore_default(signal);
  raise(signal);
}

void describe_any_crash() {
  while (sem_wait(&wake_describer) != 0) {
  }
  if (crash.thread == 0) return;
  try {
    crash.description = new std::string(crash.backtrace.describe());
  } catch (const std::exception&) {
    // The handler writes addresses instead.
  }
  crash.is_described = true;
}

auto handler_of(int signal) noexcept {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return reinterpret_cast<void*>(action.sa_handler);
}

bool is_unhandled(int signal) noexcept {
  return handler_of(signal) == reinterpret_cast<void*>(SIG_DFL);
}
bool is_ours(int signal) noexcept {
  return handler_of(signal) == reinterpret_cast<void*>(on_crash);
}

// The handlers outlast the job, as a damaged heap often shows only after shmem_finalize.
void install_handlers(int pe) {
  own_pe = pe;
  own_process = getpid();
  sem_init(&wake_describer, 0, 0);
  describer = new Thread(start_thread("pgas/crash", describe_any_crash));
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : kCrashSignals) {
    if (is_unhandled(signal)) sigaction(signal, &action, nullptr);
  }
}

// Tools such as Valgrind report a live thread as a leak.
[[gnu::destructor]] void remove_handlers() noexcept {
  if (describer == nullptr || getpid() != own_process) return;
  for (const int signal : kCrashSignals) {
    if (is_ours(signal)) restore_default(signal);
  }
  sem_post(&wake_describer);
  delete std::exchange(describer, nullptr);
}

// The program may start threads, such as OpenMP's, before it calls shmem_init.
[[gnu::constructor]] void prepare_early_threads() noexcept {
  try {
    if (read_settings().check && is_unhandled(SIGSEGV)) provide_signal_stacks_to_new_threads();
  } catch (const std::exception&) {
    // shmem_init reports a bad setting.
  }
}

class Crashes final : public Mode {
 public:
  explicit Crashes(int pe) {
    if (describer == nullptr) install_handlers(pe);
    handles_overflows_ = is_ours(SIGSEGV);
    if (!handles_overflows_) return;
    provide_signal_stack();
    provide_signal_stacks_to_new_threads();
  }

  // For the threads whose start we have not seen.
  void enter(CallFrame& /*frame*/) override {
    if (handles_overflows_) provide_signal_stack();
  }

 private:
  bool handles_overflows_ = false;
};

}  // namespace

std::unique_ptr<Mode> check_crashes(const JobParts& parts) {
  return std::make_unique<Crashes>(parts.router.pe());
}

}  // namespace pgas::debug
