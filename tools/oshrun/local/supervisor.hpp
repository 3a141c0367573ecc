#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "bootstrap/local/control_block.hpp"
#include "oshrun/local/exit_notice.hpp"
#include "oshrun/local/signals.hpp"

namespace pgas::oshrun {

// When one PE exits, the others are often about to, and may have messages to print first.
inline constexpr std::chrono::milliseconds kTimeToFollow{400};
// The time that a launcher gets between SIGTERM and SIGKILL.
inline constexpr std::chrono::seconds kTimeToObey{3};
inline constexpr std::chrono::milliseconds kRecheckInterval{50};

inline constexpr int kTimeoutStatus = 124;
std::string describe_timeout(std::chrono::duration<double> timeout);

struct Outcome {
  int status = 0;
  std::vector<std::string> messages;
};

// Watches the PEs, and decides when the job is over and what its status is.
class Supervisor {
 public:
  // `remarks` leads to standard error. The process of `debugged_pe` is a gdb.
  Supervisor(const ControlBlock& control, std::vector<pid_t> pids, const Signals& signals,
             File remarks, std::optional<int> debugged_pe);

  // Returns once all PEs have ended, or their time to exit has run out. `owner` hangs up if the
  // process that the user started is killed.
  Outcome run(std::optional<std::chrono::duration<double>> timeout, int owner);

 private:
  using Clock = std::chrono::steady_clock;

  // A PE that has exited by itself, which may leave the others waiting for ever.
  struct Departure {
    int pe;
    int status;
    bool killed;
    Clock::time_point when;
  };

  void forward(int signal) const;
  void reap();
  void on_exit(int pe, int wait_status);
  void on_exit_by_a_pe();
  void judge_departures();
  bool is_missed(const Departure& departure) const;
  bool all_that_run_have_exited() const;
  bool has_finalized(int pe) const;
  bool in_global_exit() const;
  void note_straggler();
  bool leave_it_to_gdb();
  void record(int status, std::string message);
  void end_job();
  void allow_for_stop(Clock::duration stop);
  std::chrono::milliseconds time_to_wait() const;

  const ControlBlock& control_;
  const Signals& signals_;
  std::vector<pid_t> pids_;  // Zero once reaped.
  size_t running_;
  File remarks_;
  std::optional<int> debugged_pe_;
  bool only_gdb_is_left_ = false;
  ExitNotice exit_notice_{control_};
  std::vector<Departure> departures_;
  Outcome outcome_;
  bool job_is_ending_ = false;
  // The --timeout deadline, or once the job is ending, the time by which the PEs must have exited.
  std::optional<Clock::time_point> deadline_;
  std::optional<Clock::time_point> timeout_at_;
};

}  // namespace pgas::oshrun
