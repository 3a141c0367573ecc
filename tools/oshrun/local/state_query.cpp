#include "oshrun/local/state_query.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

namespace pgas::oshrun {
namespace {

using namespace std::chrono_literals;
using enum ControlBlock::StateQuery;

// A waiting PE checks for a query every 10 ms.
constexpr auto kTimeToNotice = 250ms;

constexpr std::string_view kYetToJoin = "yet to call shmem_init";
constexpr std::string_view kGone = "no longer running";
constexpr std::string_view kUnknown = "out of oshrun's reach";

// Under a PeWrapper the fences are the launcher's, and so the slot has only the stage.
std::string_view doing_of(const ControlBlock& control, const ControlBlock::PeSlot& slot) {
  using enum ControlBlock::Stage;
  const bool by_stage = control.of_a_pe_wrapper();
  if (slot.in_fence) return "waiting in shmem_init or shmem_finalize";
  if (by_stage ? slot.joined == 0 : slot.begun == 0) return kYetToJoin;
  if (by_stage && slot.stage == kNone) return "waiting in shmem_init";
  if (by_stage ? slot.stage != kRunning : slot.begun == slot.finished) return "past shmem_finalize";
  return "computing or polling";
}

WaitState wait_state_in(const ControlBlock& control, const ControlBlock::PeSlot& slot,
                        pid_t process) {
  if (process == 0) return state_after_exit();
  if (slot.exit != ControlBlock::Exit::kNone) {
    return WaitState::elsewhere("past exit(0), and waiting for the others");
  }
  if (slot.state_query == kAnswered) return slot.wait_state;
  if (slot.state_query == kAnswering) return WaitState::elsewhere("waiting in a call");
  return WaitState::elsewhere(doing_of(control, slot));
}

}  // namespace

WaitState state_after_exit() noexcept { return WaitState::elsewhere(kGone); }
WaitState state_unknown() noexcept { return WaitState::elsewhere(kUnknown); }

std::string describe_wait_states(std::span<const WaitState> job) {
  const auto says_nothing = [](const WaitState& state) {
    return std::ranges::count(std::array{kYetToJoin, kGone, kUnknown}, state.subject.view()) != 0;
  };
  return std::ranges::all_of(job, says_nothing) ? "" : tabulate(job);
}

std::vector<WaitState> query_wait_states(const ControlBlock& control,
                                         std::span<const pid_t> processes) {
  const std::span slots(&control.slot(0), processes.size());
  for (ControlBlock::PeSlot& slot : slots) {
    if (slot.joined != 0) slot.state_query = kAsked;
  }

  const auto any_is = [&](ControlBlock::StateQuery state) {
    return std::ranges::any_of(slots, [&](const auto& slot) { return slot.state_query == state; });
  };
  const auto start = std::chrono::steady_clock::now();
  const auto within = [&](auto time) { return std::chrono::steady_clock::now() < start + time; };
  while ((any_is(kAsked) && within(kTimeToNotice)) ||
         (any_is(kAnswering) && within(kTimeToAnswer))) {
    std::this_thread::sleep_for(5ms);
  }

  std::vector<WaitState> job(slots.size());
  std::ranges::transform(slots, processes, job.begin(),
                         std::bind_front(wait_state_in, std::cref(control)));
  return job;
}

}  // namespace pgas::oshrun
