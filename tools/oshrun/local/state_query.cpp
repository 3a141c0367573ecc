#include "oshrun/local/state_query.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace pgas::oshrun {
namespace {

using namespace std::chrono_literals;
using enum ControlBlock::StateQuery;

// A waiting PE checks for a query every 10 ms. It then needs time to read its debug information.
constexpr auto kTimeToNotice = 250ms;
constexpr auto kTimeToAnswer = 3s;

WaitState wait_state_in(const ControlBlock::PeSlot& slot, pid_t process) {
  if (process == 0) return WaitState::elsewhere("no longer running");
  if (slot.exit != ControlBlock::Exit::kNone) {
    return WaitState::elsewhere("past exit(0), and waiting for the others");
  }
  if (slot.state_query == kAnswered) return slot.wait_state;
  if (slot.state_query == kAnswering) return WaitState::elsewhere("waiting in a call");
  if (slot.in_fence) return WaitState::elsewhere("waiting in shmem_init or shmem_finalize");
  if (slot.begun == 0) return WaitState::elsewhere("yet to call shmem_init");
  if (slot.begun == slot.finished) return WaitState::elsewhere("past shmem_finalize");
  return WaitState::elsewhere("computing or polling");
}

}  // namespace

std::string query_wait_states(const ControlBlock& control, std::span<const pid_t> processes) {
  const std::span slots(&control.slot(0), processes.size());
  if (std::ranges::all_of(slots, [](const auto& slot) { return slot.begun == 0; })) return "";
  for (ControlBlock::PeSlot& slot : slots) slot.state_query = kAsked;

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
  std::ranges::transform(slots, processes, job.begin(), wait_state_in);
  return tabulate(job);
}

}  // namespace pgas::oshrun
