#include "signals.hpp"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "core/error.hpp"

namespace pgas::oshrun {

Signals::Signals() {
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, children would leave no status.
  sigset_t handled;
  sigemptyset(&handled);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&handled, number);
  }
  pthread_sigmask(SIG_BLOCK, &handled, &original_);
  file_ = File(checked(signalfd(-1, &handled, SFD_CLOEXEC), "watch for signals"));
}

std::optional<int> Signals::next_to_forward() const {
  signalfd_siginfo info{};
  checked(read(descriptor(), &info, sizeof info), "read a signal");
  const auto number = static_cast<int>(info.ssi_signo);
  // The PEs are in our process group, so they have had the terminal's keys already.
  const bool typed = info.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
  return number == SIGCHLD || typed ? std::nullopt : std::optional(number);
}

void Signals::restore_mask() const noexcept { pthread_sigmask(SIG_SETMASK, &original_, nullptr); }

int await_request_to_stop() noexcept {
  sigset_t requests;
  sigemptyset(&requests);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&requests, number);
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

int exit_status_of(int wait_status) noexcept {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace pgas::oshrun
