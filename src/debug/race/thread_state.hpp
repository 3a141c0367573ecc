// What the detector keeps for a thread, and which only that thread touches.
#pragma once

#include <array>
#include <exception>
#include <optional>

#include "debug/call_frame.hpp"
#include "debug/race/hooks.hpp"
#include "debug/race/peers.hpp"
#include "debug/race/runs.h"
#include "debug/race/timelines.hpp"

namespace pgas::debug::race {

// The loads and stores that the thread has made since it last took a turn.
class Runs {
 public:
  pgas_race_run* table() noexcept { return table_.data(); }

  // For an access that the hooks could not add to a run. Returns false if it is time for a turn.
  // `caller` is the return address to report.
  bool add(uintptr_t site, Interval bytes, bool writes, uintptr_t caller);
  static Access access_of(const pgas_race_run& run) noexcept;

  bool empty() const noexcept { return in_use_.empty(); }

  // Leaves no run open, so that the thread's next access comes to the library.
  Vector<pgas_race_run>& close();

 private:
  static constexpr size_t kMostClosed = 1024;

  std::array<pgas_race_run, PGAS_RACE_RUNS> table_{};
  Vector<pgas_race_run*> in_use_;
  Vector<pgas_race_run> closed_;
};

// An atomic that returns a word's value.
struct Fetch {
  Range word;
  Access access;
};

// What is left to do when a call ends.
struct OpenCall {
  const CallFrame* frame;
  InformationFlow flow{};
  ExchangePointer collective{};
  bool waits_for_handlers = false;
  Vector<Exchange::Step> steps_after_handlers{};
  Vector<Fetch> fetched{};
  int exceptions = std::uncaught_exceptions();
};

// Sets ThreadState::is_busy for as long as it lives.
class Busy {
 public:
  Busy() noexcept;
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy();
};

struct ThreadState {
  // Null in a thread that has had nothing to do with the detector.
  static ThreadState* find() noexcept { return own_; }
  // Null once the thread is exiting.
  static ThreadState* find_or_make();

  bool has_unjudged_accesses() const noexcept { return !runs.empty() || volatile_load; }
  OpenCall& open_call();

  Runs runs;
  // A hook comes before its load, so what the load has seen can be known only at the next hook.
  struct VolatileLoad {
    Interval word;
    uintptr_t site;
  };
  std::optional<VolatileLoad> volatile_load;
  int stores_behind_a_fence = 0;  // How many more may be the flag that the fence was for.
  Vector<OpenCall> open_calls;

  // The timeline is valid only while its detector's number is `detector`.
  Timeline* timeline = nullptr;
  uint64_t detector = 0;

  // Set while the thread is in the detector, whose own accesses and locks are none of its business.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool is_busy = false;
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local bool is_in_a_signal_handler = false;

 private:
  ThreadState* next_spare_ = nullptr;

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local ThreadState* own_ =
      nullptr;
  static inline constinit thread_local int exit_rounds_ = 0;
};

inline Busy::Busy() noexcept { ThreadState::is_busy = true; }
inline Busy::~Busy() { ThreadState::is_busy = false; }

}  // namespace pgas::debug::race
