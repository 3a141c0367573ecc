#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "rma/router.hpp"

namespace pgas {

// Turns a wait for a PE that has entered its outermost finalize into an error that names that PE.
//
// Such a PE first completes all that it has sent, and only then publishes its stage. So a waiter
// that sees the stage, and then still finds its condition false, would wait for ever.
class FinalizeWatch {
 public:
  enum class Stage : uint8_t {
    kRunning,
    kServing,  // The PE joins no blocking collective, but handlers and callbacks may still act.
    kIdle,     // None of the program's code will run again.
  };

  // How a PE has come to finalize.
  enum class Cause : uint8_t { kCall, kExit };

  // What a wait needs of another PE.
  enum class Need : uint8_t { kBlockingCollective, kNonblockingCollective, kLock };

  static constexpr size_t kSharedBytes = sizeof(uint64_t);

  // `stage` has kSharedBytes of the library segment.
  FinalizeWatch(Router& router, Location stage) noexcept : router_(router), stage_(stage) {}

  void announce(Stage stage, Cause cause);

  // Waits for this object's pending reads. Call it before the network is destroyed.
  void finish();

  // Never waits. Throws if `pe` can no longer make `has_acted` true.
  template <class Acted>
  void require(int pe, Need need, Acted has_acted) {
    if (const auto cause = cause_if_past(pe, need); cause && !has_acted()) refuse(pe, need, *cause);
  }

 private:
  struct Word {
    Stage stage;
    Cause cause;
  };

  std::optional<Cause> cause_if_past(int pe, Need need);
  Word word_of(int pe);
  [[noreturn]] static void refuse(int pe, Need need, Cause cause);

  Router& router_;
  Location stage_;
  std::atomic<bool> finalizing_ = false;

  // The words of PEs on other nodes are read one at a time, and never waited for.
  std::mutex mutex_;
  std::unordered_map<int, Word> last_read_;
  Request reading_{0};
  std::optional<int> asked_;
  alignas(uint64_t) Word answer_{};
  std::chrono::steady_clock::time_point next_read_{};
};

// One wait's use of the watch. It looks only now and then, so that a short wait pays nothing.
class FinalizeLookout {
 public:
  FinalizeLookout(const Router& router, FinalizeWatch::Need need) noexcept
      : router_(router), need_(need) {}

  // Counts an idle round, and returns whether it is time to call require().
  bool is_due() noexcept { return ++rounds_ % kRoundsPerLook == 0 && router_.finalize_watch(); }
  size_t looks() const noexcept { return rounds_ / kRoundsPerLook; }

  template <class Acted>
  void require(int pe, Acted has_acted) const {
    router_.finalize_watch()->require(pe, need_, has_acted);
  }

  // Waits until `pe` has made `has_acted` true.
  template <class Acted>
  void await(int pe, Acted has_acted) {
    router_.waiter().until([&] {
      if (has_acted()) return true;
      if (is_due()) require(pe, has_acted);
      return false;
    });
  }

 private:
  static constexpr size_t kRoundsPerLook = 32;

  const Router& router_;
  FinalizeWatch::Need need_;
  size_t rounds_ = 0;
};

}  // namespace pgas
