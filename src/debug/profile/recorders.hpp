// PGAS_PROFILE and PGAS_TRACE. Each PE records in memory, and PE 0 writes the file in finalize.
#pragma once

#include <chrono>
#include <string>

#include "core/config/settings.hpp"
#include "debug/mode.hpp"

namespace pgas::debug {

// Collective. Throws on PE 0 if a file cannot be written.
void add_recorders(ModeList& all, const JobParts& parts, const Settings& settings);

// Fills in each CallFrame's record, for the modes that come after it in the list.
class Stopwatch final : public Mode {
 public:
  std::chrono::nanoseconds now() const noexcept { return Waiter::Clock::now() - start_; }

  void enter(CallFrame& frame) override { frame.record().entered = now(); }
  void leave(CallFrame& frame) noexcept override {
    frame.record().spent = now() - frame.record().entered;
  }
  void begin_idling(CallFrame& frame) noexcept override {
    if (frame.record().idle_depth++ == 0) frame.record().waited -= now();
  }
  void end_idling(CallFrame& frame) noexcept override {
    if (--frame.record().idle_depth == 0) frame.record().waited += now();
  }
  bool transfer(const Transfer& transfer) override {
    CallFrame::current()->record().peer = transfer.pe;
    CallFrame::current()->record().bytes += transfer.bytes;
    return false;
  }

 private:
  Waiter::Clock::time_point start_ = Waiter::Clock::now();
};

std::unique_ptr<Mode> make_profiler(const JobParts& parts, const Stopwatch& stopwatch,
                                    std::string path);
std::unique_ptr<Mode> make_tracer(const JobParts& parts, std::string path);

}  // namespace pgas::debug
