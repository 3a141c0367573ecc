// One PE's race detector. Its threads take turns at it, and one of its own serves the other PEs.
#pragma once

#include <mutex>

#include "core/os/thread.hpp"
#include "core/progress/no_yield.hpp"
#include "debug/race/peers.hpp"
#include "debug/race/reporter.hpp"
#include "debug/race/thread_state.hpp"

namespace pgas::debug::race {

class Turn;

class Detector final : Peers::Owner {
 public:
  static size_t shared_bytes(int n_pes) noexcept;

  // Whether any of the program was compiled with --race.
  static inline constinit std::atomic<bool> is_instrumented = false;

  // Whether the executable is C++, and has no operator new of its own.
  static inline constinit bool imports_operator_new = false;

  // There is at most one detector in a process. It is running from its construction until stop().
  Detector(const JobParts& parts, Location shared, const Settings& settings);
  Detector(const Detector&) = delete;
  Detector& operator=(const Detector&) = delete;
  ~Detector() { stop(); }

  static bool is_running() noexcept { return running_.load(std::memory_order_acquire) != nullptr; }

  // It needs no turn.
  static bool is_symmetric(size_t address) noexcept {
    return addresses_->find_variable(reinterpret_cast<void*>(address), 1).has_value();
  }

  // Collective, once all traffic is complete. Judges what is left, and prints the summary.
  void finish();
  // For a global exit.
  void finish_early();

 private:
  friend Turn;

  void judge(Location start, size_t bytes, const EventPointer& event) override;
  Landing next_landing(Location word) override;
  void observe(Location word, size_t bytes, Clock& clock) override;

  void serve(const std::stop_token& stop);
  void stop() noexcept;

  // These outlive every detector, as any thread of the program may come for a turn at any time.
  static inline constinit std::mutex mutex_;
  static inline constinit std::atomic<Detector*> running_ = nullptr;
  static inline constinit const AddressMap* addresses_ = nullptr;
  static inline constinit uint64_t detectors_ = 0;
  static inline constinit std::atomic<int> waiting_turns_ = 0;

  const JobParts& parts_;
  const uint64_t number_ = ++detectors_;
  Streams streams_;
  Sites sites_;
  Objects objects_;
  History history_;
  Reporter reporter_;
  Peers peers_;
  Timelines timelines_;
  Clock completed_;  // By the quiets of any thread.
  EventPointer latest_own_event_;
  Landing own_landing_;
  size_t logged_ = 0;
  bool has_given_a_pointer_ = false;
  Thread server_;
};

}  // namespace pgas::debug::race
