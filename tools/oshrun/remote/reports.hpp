// PeWrappers report to the oshrun that the user started through the launcher's standard error,
// which is the only return channel that every launcher has.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "core/os/file.hpp"
#include "core/os/thread.hpp"

namespace pgas::oshrun {

// Set for the launcher, and through it for the PeWrappers, if an oshrun reads their reports. Its
// value is Lifelines::contact().
inline constexpr const char* kReportsVariable = "OSHRUN_REPORTS";

struct Report {
  enum class Kind : char {
    kStarted = 's',
    kJoined = 'j',       // The PE waits in its first shmem_init.
    kInitialized = 'r',  // It has returned from there, and so all PEs have joined.
    kInputUnreachable = 'i',
    kSignalled = 'g',
    kDismissed = 'd',
    kExitedEarly = 'x',
    kEnded = 'e'
  };

  void send() const;

  Kind kind;
  int pe;
  int status = 0;
  std::string text;  // For kStarted, Slurm's name for the step. For kEnded, the cause of a failure.
};

// Copies one of the launcher's streams to ours, and takes the reports out of standard error. It has
// a thread of its own, as a slow reader must not keep a job from being ended.
class LauncherStream {
 public:
  explicit LauncherStream(int sink);
  LauncherStream(const LauncherStream&) = delete;
  LauncherStream& operator=(const LauncherStream&) = delete;
  ~LauncherStream() { finish(); }

  // Call this in the forked child, before it execs the launcher.
  void attach() const noexcept;

  void start();
  std::vector<Report> take_reports();

  // Grows with all that is copied.
  size_t bytes_copied() const noexcept { return bytes_copied_; }

  // The errno of a write that failed, or 0. Output is dropped from then on.
  int write_error() const noexcept { return write_error_; }

  // Returns once all writers are gone, and all that they wrote has been copied.
  void finish();

  // After finish().
  bool ended_in_mid_line() const noexcept { return mid_line_; }

 private:
  void sift(std::string& pending);
  void pass_on(std::string_view text);

  int sink_;
  Pipe pipe_ = Pipe::open();
  bool mid_line_ = false;
  std::atomic<int> write_error_ = 0;
  std::atomic<size_t> bytes_copied_ = 0;
  bool told_of_an_exit_ = false;
  std::mutex mutex_;
  std::vector<Report> reports_;
  Thread thread_;
};

}  // namespace pgas::oshrun
