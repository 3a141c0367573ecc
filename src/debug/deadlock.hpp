#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "debug/call_frame.hpp"
#include "debug/waves.hpp"

namespace pgas::debug {

// Ends a job in which every PE waits in the library, and nothing is in flight. It is active under
// PGAS_CHECK, and otherwise from when some PE has waited a while in its outermost finalize, or in
// the last statement of a language's runtime.
//
// PE 0 sends waves through the job. To answer one, a PE completes all that it has sent, and then
// each of its waiting threads tests its condition again. The PE says yes if nothing has happened to
// it since the last wave. If all say yes, whatever was sent has been seen and has had no effect.
// Clocks only set the pace: a PE that computes, or is stopped, gives no answer.
class DeadlockDetector final : Waiter::StallObserver {
 public:
  struct JobParts {
    Router& router;
    Location waves;
    Location diagnostics;
    bool always;
    // Empty while work is under way. Otherwise it changes whenever a message or a request moves.
    std::function<std::optional<uint64_t>()> moves_if_idle;
    void (*fail)(std::string_view call, std::string_view cause);
  };

  explicit DeadlockDetector(JobParts parts);
  DeadlockDetector(const DeadlockDetector&) = delete;
  DeadlockDetector& operator=(const DeadlockDetector&) = delete;
  ~DeadlockDetector() { parts_.router.waiter().show_stalls_to(nullptr); }

  void enter_finalize() noexcept { finalizing_ = true; }

  // Called once no PE can block any more.
  void stop() noexcept { stopped_ = true; }

 private:
  // A snapshot that stays the same for as long as nothing happens to this PE.
  struct Picture {
    std::string other_threads;
    uint64_t moves;
    uint64_t waits_ended;

    bool operator==(const Picture&) const = default;
  };

  void keep_waiting() override;
  void stop_waiting() noexcept override;
  void do_own_part(const CallFrame& frame);
  std::optional<Picture> take_picture();
  void conclude_wave(bool all_still);

  JobParts parts_;
  std::atomic<bool> finalizing_ = false;
  std::atomic<bool> stopped_ = false;

  std::mutex threads_mutex_;  // Guards the next three, and is never held while waiting.
  std::set<pid_t> waiting_;
  std::set<pid_t> looked_again_;
  uint64_t waits_ended_ = 0;

  // Guards the rest. Its holder may wait for the network, so other threads only try to lock it.
  std::mutex mutex_;
  Waves waves_;
  uint64_t wave_in_hand_ = 0;
  std::optional<Picture> last_picture_;
  std::optional<bool> own_answer_;
  int still_waves_ = 0;  // On PE 0.
};

}  // namespace pgas::debug
