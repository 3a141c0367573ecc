// PGAS_PROFILE and PGAS_TRACE. Each PE records in memory, and PE 0 writes the file in finalize.
#pragma once

#include <chrono>
#include <string>

#include "core/config/settings.hpp"
#include "debug/mode.hpp"

namespace pgas::debug {

// Collective. Throws on PE 0 if a file cannot be written.
void add_recorders(ModeList& all, const Site& site, const Settings& settings);

// Fills in each visit's record, for the modes that come after it.
class Stopwatch final : public Mode {
 public:
  std::chrono::nanoseconds now() const noexcept { return Waiter::Clock::now() - start_; }

  void enter(Visit& visit) override { visit.record().entered = now(); }
  void leave(Visit& visit) noexcept override {
    visit.record().spent = now() - visit.record().entered;
  }
  void begin_idling(Visit& visit) noexcept override {
    if (visit.record().idle_depth++ == 0) visit.record().waited -= now();
  }
  void end_idling(Visit& visit) noexcept override {
    if (--visit.record().idle_depth == 0) visit.record().waited += now();
  }
  bool transfer(const Transfer& transfer) override {
    Visit::current()->record().peer = transfer.pe;
    Visit::current()->record().bytes += transfer.bytes;
    return false;
  }

 private:
  Waiter::Clock::time_point start_ = Waiter::Clock::now();
};

std::unique_ptr<Mode> make_profiler(const Site& site, const Stopwatch& stopwatch, std::string path);
std::unique_ptr<Mode> make_tracer(const Site& site, std::string path);

}  // namespace pgas::debug
