#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <optional>
#include <string>

#include "core/os/file.hpp"

namespace pgas::oshrun {

// Turns the signals that oshrun handles into reads from a descriptor. A forked process that keeps
// the object reads its own signals from it.
class Signals {
 public:
  // With `carriers`, also handles the signals that carrier_of() returns.
  explicit Signals(bool carriers = false);

  int descriptor() const noexcept { return file_.get(); }

  // Waits for a signal. Returns it unless it is SIGCHLD.
  std::optional<int> next() const;

  // As next(), but leaves out what the terminal has sent to our whole process group.
  std::optional<int> next_to_forward() const;

  // Brings back the signal mask that oshrun was started with.
  void restore_mask() const noexcept;

 private:
  signalfd_siginfo read_one() const;

  sigset_t original_{};
  File file_;
};

// mpirun ends the job on most of the signals that PEs may handle. So each is sent as a carrier,
// another signal that mpirun does forward. A signal that needs no carrier maps to itself.
int carrier_of(int signal) noexcept;
int carried_by(int carrier) noexcept;
std::string carrier_names();

// SIGHUP, SIGINT, SIGQUIT or SIGTERM.
bool is_request_to_stop(int signal) noexcept;
bool is_ignored(int signal) noexcept;

// Waits for a request to stop, leaving out any signal that oshrun was told to ignore.
int await_request_to_stop() noexcept;

// "signal 11 (SIGSEGV, Segmentation fault)"
std::string describe_signal(int number);

// "exited with status 3", or "was killed by" a signal.
std::string describe_end(int wait_status);

// As a shell gives it: the exit code, or 128 plus the signal that killed the process.
int exit_status_of(int wait_status) noexcept;

}  // namespace pgas::oshrun
