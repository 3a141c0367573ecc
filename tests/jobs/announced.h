#pragma once

#include <csignal>
#include <string>

#include "command.h"

namespace jobs {

// The processes of a job whose scenario calls announce_processes().
class Announced {
 public:
  explicit Announced(Command& job) : job_(job), text_(job.await_err("ready\n")) {}

  pid_t pe(int number) const { return pid_after("process " + std::to_string(number) + ": "); }
  pid_t inner_oshrun() const { return pid_after("parent: "); }

  // Lets the PEs of all_leave_at_end_of_input go while oshrun is stopped, so that it finds them
  // gone all at once however loaded the machine is. SIGCONT resumes it.
  void let_pes_exit_unobserved(int pes) const {
    kill(inner_oshrun(), SIGSTOP);
    job_.await_state(inner_oshrun(), 'T');
    job_.end_input();
    for (int number = 0; number < pes; ++number) job_.await_exit(pe(number));
  }

 private:
  pid_t pid_after(const std::string& label) const {
    return static_cast<pid_t>(number_after(text_, label));
  }

  Command& job_;
  std::string text_;
};

}  // namespace jobs
