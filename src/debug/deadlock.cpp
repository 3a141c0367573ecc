#include "debug/deadlock.hpp"

#include <unistd.h>

#include "core/error.hpp"
#include "core/os/program_threads.hpp"
#include "core/progress/no_yield.hpp"
#include "debug/diagnostics.hpp"
#include "debug/modes.hpp"
#include "debug/program.hpp"

namespace pgas::debug {
namespace {

using Clock = Waiter::Clock;

constexpr std::chrono::milliseconds kBeat{100};

// One still wave would do, but for the credits and FINs that a waiting PE passes on.
constexpr int kStillWaves = 3;

// The state of this thread's current wait.
struct Stall {
  std::optional<Clock::time_point> next_beat;
  bool counted = false;    // The thread is in `waiting_`.
  uint64_t seen_wave = 0;  // A wave that it saw before it last tested its condition.
};
constinit thread_local Stall stall;

}  // namespace

DeadlockDetector::DeadlockDetector(JobParts parts)
    : parts_(std::move(parts)), waves_(parts_.router, parts_.waves) {
  parts_.router.waiter().show_stalls_to(this);
}

void DeadlockDetector::keep_waiting() {
  const CallFrame* frame = CallFrame::current();
  if (frame == nullptr || !frame->needs_help() || stopped_) return;
  const auto now = Clock::now();
  if (!stall.next_beat) stall.next_beat = now + kBeat;
  const bool beat = now >= *stall.next_beat;
  if (!beat && !stall.counted) return;

  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const NoYield while_locked;
  if (!std::exchange(stall.counted, true)) {
    const std::lock_guard threads_lock(threads_mutex_);
    waiting_.insert(gettid());
  }
  const bool finished = finalizing_ || (frame->statement() && frame->statement()->is_last != 0);
  if (finished || (parts_.always && parts_.router.pe() == 0)) waves_.request();
  waves_.pass_on();
  if (beat) {
    stall.next_beat = now + kBeat;
    if (parts_.router.pe() == 0 && waves_.are_requested() && !waves_.is_asked()) {
      waves_.start(/*flag=*/still_waves_ == kStillWaves - 1);
    }
  }
  if (!waves_.is_asked()) return;
  if (std::exchange(wave_in_hand_, waves_.number()) != waves_.number()) {
    const std::lock_guard threads_lock(threads_mutex_);
    looked_again_.clear();
    own_answer_.reset();
  }
  if (beat && !own_answer_) do_own_part(*frame);
  if (!own_answer_) return;
  const std::optional<bool> all_still = waves_.try_answer(*own_answer_);
  if (all_still && parts_.router.pe() == 0) conclude_wave(*all_still);
}

void DeadlockDetector::stop_waiting() noexcept {
  if (!std::exchange(stall, {}).counted) return;
  const std::lock_guard lock(threads_mutex_);
  waiting_.erase(gettid());
  looked_again_.clear();
  ++waits_ended_;
}

// The Picture precedes the flush, so that anything sent after the flush changes the next Picture.
void DeadlockDetector::do_own_part(const CallFrame& frame) {
  if (std::exchange(stall.seen_wave, waves_.number()) != waves_.number()) return;
  const std::optional<Picture> picture = take_picture();
  if (!picture) return;
  tell(&Mode::flush);
  parts_.router.quiet(FlushScope::everything());
  own_answer_ = std::exchange(last_picture_, picture) == picture;
  // Only the last wave has the flag, which spares most waits the reading of debug information.
  if (waves_.flag())
    Diagnostics::own(parts_.router, parts_.diagnostics).wait_state = wait_state_of(frame);
}

// Empty unless this is the last of the waiting threads to look again, and the PE is idle.
std::optional<DeadlockDetector::Picture> DeadlockDetector::take_picture() {
  const std::lock_guard lock(threads_mutex_);
  looked_again_.insert(gettid());
  if (looked_again_ != waiting_) return std::nullopt;
  looked_again_.clear();
  // No other thread may call the library once one has entered finalize.
  auto other_threads = finalizing_ ? std::optional(std::string()) : sleep_of_threads_not(waiting_);
  const auto moves = other_threads ? parts_.moves_if_idle() : std::nullopt;
  if (!moves) return std::nullopt;
  return Picture{std::move(*other_threads), *moves, waits_ended_};
}

void DeadlockDetector::conclude_wave(bool all_still) {
  still_waves_ = all_still ? still_waves_ + 1 : 0;
  if (still_waves_ < kStillWaves) return;
  std::vector<WaitState> job(static_cast<size_t>(parts_.router.n_pes()));
  for (int pe = 0; WaitState & state : job) {
    state = Diagnostics::of(parts_.router, parts_.diagnostics, pe++).wait_state;
  }
  parts_.fail("deadlock", fmt::format("every {} waits, and nothing is in flight{}", pe_names.one,
                                      tabulate(job)));
}

}  // namespace pgas::debug
