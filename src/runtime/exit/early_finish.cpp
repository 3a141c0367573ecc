#include "runtime/exit/early_finish.hpp"

#include <atomic>
#include <mutex>
#include <thread>

#include "core/error.hpp"
#include "core/os/time_limit.hpp"
#include "debug/modes.hpp"
#include "runtime/process.hpp"

namespace pgas::early_finish {
namespace {

using namespace std::chrono_literals;

constexpr const char* kCall = "shmem_global_exit";

// Another PE may leave shmem_init, and exit, a moment before this one has left it.
constexpr auto kTimeToStart = 1s;
// With the last writes. It is less than kTimeToExit, after which the launcher kills the PE.
constexpr auto kTimeToWrite = debug::ReportWriter::kTimeToGather + 1s;

enum class Stage { kNoModes, kStarting, kRunning, kTelling, kTold, kWriting, kWritten };
using enum Stage;

constinit std::atomic<Stage> stage = kNoModes;
constinit debug::ReportWriter* report_writer = nullptr;

// A program's ThreadSanitizer sees our mutexes but not our atomics, and would report a race.
constinit std::mutex handover;

bool advance(Stage from, Stage to) noexcept {
  const std::lock_guard lock(handover);
  return stage.compare_exchange_strong(from, to);
}

void wait_while(Stage passing, std::chrono::milliseconds limit) noexcept {
  for (; stage == passing && limit > 0ms; limit -= 1ms) std::this_thread::sleep_for(1ms);
}

}  // namespace

void expect_modes() noexcept { stage = kStarting; }

void admit_modes(debug::ReportWriter* writer) noexcept {
  report_writer = writer;
  advance(kStarting, kRunning);
}

bool call_off() noexcept { return advance(kRunning, kNoModes); }

void tell_modes() noexcept {
  wait_while(kStarting, kTimeToStart);
  if (!advance(kRunning, kTelling)) return wait_while(kTelling, kTimeToWrite);
  try {
    debug::tell(&debug::Mode::finish_early);
  } catch (const std::exception& error) {
    process::fail(kCall, error.what());
  }
  advance(kTelling, kTold);
}

// On a thread of its own, as a thread of the program may hold a lock for good, and a file may
// block.
void write_reports() noexcept {
  if (report_writer == nullptr) return;
  if (!advance(kTold, kWriting)) return wait_while(kWriting, kTimeToWrite);
  const auto warn = [](std::string_view cause) {
    report(process::pe_for_messages(), fmt::format("{}: warning: {}", kCall, cause));
  };
  const auto write = [warn] {
    try {
      report_writer->write_after_global_exit();
    } catch (const std::exception& error) {
      warn(error.what());
    }
  };
  if (!succeeds_within(kTimeToWrite, write)) warn("the reports could not be completed in time");
  advance(kWriting, kWritten);
}

bool is_telling_modes() noexcept { return stage == kTelling; }
bool has_begun() noexcept { return stage >= kTelling; }

}  // namespace pgas::early_finish
