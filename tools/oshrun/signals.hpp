#pragma once

#include <csignal>
#include <optional>
#include <string>

#include "core/file.hpp"

namespace pgas::oshrun {

// Turns the signals that oshrun handles into reads from a descriptor. A forked process that keeps
// the object reads its own signals from it.
class Signals {
 public:
  Signals();

  int descriptor() const noexcept { return file_.get(); }

  // Waits for a signal. Returns it if it is one to pass on to the PEs.
  std::optional<int> next_to_forward() const;

  // Brings back the signal mask that oshrun was started with.
  void restore_mask() const noexcept;

 private:
  sigset_t original_{};
  File file_;
};

// Waits for SIGHUP, SIGINT, SIGQUIT or SIGTERM, leaving out any that oshrun was told to ignore.
int await_request_to_stop() noexcept;

// "signal 11 (SIGSEGV, Segmentation fault)"
std::string describe_signal(int number);

// As a shell gives it: the process's own, or 128 plus the signal that killed it.
int exit_status_of(int wait_status) noexcept;

}  // namespace pgas::oshrun
