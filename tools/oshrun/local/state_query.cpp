#include "oshrun/local/state_query.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace pgas::oshrun {
namespace {

using namespace std::chrono_literals;
using enum ControlBlock::Inquiry;

// A PE that waits looks every 10 ms. It then needs time to read its debug information.
constexpr auto kTimeToNotice = 250ms;
constexpr auto kTimeToAnswer = 3s;

Whereabouts whereabouts_in(const ControlBlock::Seat& seat, pid_t process) {
  if (process == 0) return Whereabouts::elsewhere("no longer running");
  if (seat.exit != ControlBlock::Exit::kNone) {
    return Whereabouts::elsewhere("past exit(0), and waiting for the others");
  }
  if (seat.inquiry == kAnswered) return seat.whereabouts;
  if (seat.inquiry == kAnswering) return Whereabouts::elsewhere("waiting in a call");
  if (seat.meeting) return Whereabouts::elsewhere("waiting in shmem_init or shmem_finalize");
  if (seat.begun == 0) return Whereabouts::elsewhere("yet to call shmem_init");
  if (seat.begun == seat.finished) return Whereabouts::elsewhere("past shmem_finalize");
  return Whereabouts::elsewhere("computing or polling");
}

}  // namespace

std::string ask_whereabouts(const ControlBlock& control, std::span<const pid_t> processes) {
  const std::span seats(&control.seat(0), processes.size());
  if (std::ranges::all_of(seats, [](const auto& seat) { return seat.begun == 0; })) return "";
  for (ControlBlock::Seat& seat : seats) seat.inquiry = kAsked;

  const auto any_is = [&](ControlBlock::Inquiry state) {
    return std::ranges::any_of(seats, [&](const auto& seat) { return seat.inquiry == state; });
  };
  const auto start = std::chrono::steady_clock::now();
  const auto within = [&](auto time) { return std::chrono::steady_clock::now() < start + time; };
  while ((any_is(kAsked) && within(kTimeToNotice)) ||
         (any_is(kAnswering) && within(kTimeToAnswer))) {
    std::this_thread::sleep_for(5ms);
  }

  std::vector<Whereabouts> job(seats.size());
  std::ranges::transform(seats, processes, job.begin(), whereabouts_in);
  return tabulate(job);
}

}  // namespace pgas::oshrun
