#include "oshrun/local/signals.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/os/limits.hpp"

namespace pgas::oshrun {
namespace {

struct Forwarded {
  int signal;
  int carrier;
};

constexpr Forwarded kForwarded[] = {{SIGHUP, SIGXFSZ}, {SIGINT, SIGVTALRM}, {SIGQUIT, SIGPROF},
                                    {SIGTERM, SIGPWR}, {SIGALRM, SIGXCPU},  {SIGUSR1, SIGUSR1},
                                    {SIGUSR2, SIGUSR2}};

}  // namespace

Signals::Signals(bool carriers) {
  sigset_t handled;
  sigemptyset(&handled);
  sigaddset(&handled, SIGCHLD);
  for (const auto [signal, carrier] : kForwarded) {
    sigaddset(&handled, signal);
    if (carriers) sigaddset(&handled, carrier);
  }
  pthread_sigmask(SIG_BLOCK, &handled, &original_);
  file_ = File(checked(signalfd(-1, &handled, SFD_CLOEXEC), "watch for signals"));
}

signalfd_siginfo Signals::read_one() const {
  signalfd_siginfo info{};
  checked(read(descriptor(), &info, sizeof info), "read a signal");
  return info;
}

std::optional<int> Signals::next() const {
  const auto number = static_cast<int>(read_one().ssi_signo);
  return number == SIGCHLD ? std::nullopt : std::optional(number);
}

std::optional<int> Signals::next_to_forward() const {
  const signalfd_siginfo info = read_one();
  const auto number = static_cast<int>(info.ssi_signo);
  const bool typed = info.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
  return number == SIGCHLD || typed ? std::nullopt : std::optional(number);
}

void Signals::restore_mask() const noexcept { pthread_sigmask(SIG_SETMASK, &original_, nullptr); }

int carrier_of(int signal) noexcept {
  const auto* found = std::ranges::find(kForwarded, signal, &Forwarded::signal);
  return found != std::end(kForwarded) ? found->carrier : signal;
}

int carried_by(int carrier) noexcept {
  const auto* found = std::ranges::find(kForwarded, carrier, &Forwarded::carrier);
  return found != std::end(kForwarded) ? found->signal : carrier;
}

std::string carrier_names() {
  std::string names;
  for (const Forwarded& forwarded : kForwarded) {
    names += fmt::format("{}SIG{}", names.empty() ? "" : ",", sigabbrev_np(forwarded.carrier));
  }
  return names;
}

bool is_request_to_stop(int signal) noexcept {
  return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

bool is_ignored(int signal) noexcept {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

int await_request_to_stop() noexcept {
  sigset_t requests;
  sigemptyset(&requests);
  for (const auto [signal, carrier] : kForwarded) {
    if (is_request_to_stop(signal) && !is_ignored(signal)) sigaddset(&requests, signal);
  }
  int number = 0;
  sigwait(&requests, &number);
  return number;
}

std::string describe_signal(int number) {
  const char* name = sigabbrev_np(number);
  if (name == nullptr) return fmt::format("signal {}", number);
  return fmt::format("signal {} (SIG{}, {})", number, name, sigdescr_np(number));
}

std::string describe_end(int wait_status) {
  constexpr size_t kUsualStack = 8 * kMiB;
  if (!WIFSIGNALED(wait_status))
    return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  std::string text = "was killed by " + describe_signal(WTERMSIG(wait_status));
  const size_t stack = resource_limit(RLIMIT_STACK);
  if (WTERMSIG(wait_status) != SIGSEGV || stack >= kUsualStack) return text;
  return fmt::format("{} (`ulimit -s` is only {} KiB; raise it if the stack has overflowed)", text,
                     stack / kKiB);
}

int exit_status_of(int wait_status) noexcept {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace pgas::oshrun
