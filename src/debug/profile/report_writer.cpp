#include "debug/profile/report_writer.hpp"

#include <thread>

#include "bootstrap/wait_state.hpp"
#include "core/error.hpp"

namespace pgas::debug {
namespace {

using namespace std::chrono_literals;
using Clock = Funnel::Deadline::clock;

// For the news of the exit to reach all PEs, and for them to put their records into words.
constexpr auto kTimeToJoin = 2s;
// Once that is over, each PE still gets this long, as PE 0 may have to connect to it.
constexpr auto kTimeToAnswer = 200ms;

}  // namespace

void ReportWriter::write() {
  complete_files(gather(Clock::time_point::max(), Clock::time_point::max()));
}

void ReportWriter::hold_back() const noexcept {
  while (busy_until_.load() != Clock::time_point() && Clock::now() < busy_until_.load()) {
    std::this_thread::sleep_for(10ms);
  }
}

void ReportWriter::write_after_global_exit() {
  const Clock::time_point start = Clock::now();
  std::vector<int> missing;
  try {
    missing = gather(start + kTimeToJoin, start + kTimeToGather);
  } catch (const Error&) {
    funnel_.close(start);
    busy_until_ = Clock::time_point();
    throw;
  }
  // A PE that left earlier could break a connection that PE 0 still needs.
  funnel_.close(start + kTimeToGather);
  busy_until_ = Clock::time_point();
  complete_files(missing);
  if (missing.empty()) return;
  report(0, fmt::format("warning: the reports leave out {}, for lack of an answer in time",
                        name_pes(missing)));
}

// PE 0 holds only one PE's records at a time. Returns the PEs that it has given up on.
std::vector<int> ReportWriter::gather(Funnel::Deadline start_by, Funnel::Deadline end_by) {
  PeRecords own;
  for (const auto& recorder : recorders_) recorder->add_own(own);
  if (router_.pe() != 0) {
    funnel_.send(own.bytes(), end_by);
    return {};
  }
  const auto take = [&](int pe, PeRecords records) {
    for (const auto& recorder : recorders_) recorder->take(pe, records);
  };
  take(0, std::move(own));
  std::vector<int> missing;
  for (int pe = 1; pe < router_.n_pes(); ++pe) {
    const auto due = std::clamp<Clock::time_point>(Clock::now() + kTimeToAnswer, start_by, end_by);
    auto bytes = funnel_.receive(pe, due, end_by);
    bytes ? take(pe, PeRecords(std::move(*bytes))) : missing.push_back(pe);
  }
  return missing;
}

void ReportWriter::complete_files(std::span<const int> missing_pes) const {
  if (router_.pe() != 0) return;
  for (const auto& recorder : recorders_) recorder->write(missing_pes);
}

}  // namespace pgas::debug
