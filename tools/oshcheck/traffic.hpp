#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

#include "core/destroyer.hpp"
#include "oshcheck/results.hpp"
#include "oshcheck/ring.hpp"
#include "oshcheck/watchdog.hpp"

namespace pgas::oshcheck {

// The checks and measurements. Every call is collective. All PEs send at once, and for a given time
// rather than a given amount, so that a step takes as long on any network and in any job.
class Traffic {
 public:
  enum class Announcement : uint8_t { kFenceAndFlag, kSignal };

  Traffic(const Ring& ring, Watchdog& watchdog, double seconds);

  // False on all PEs if the symmetric heap had no room. Then nothing else may be called.
  bool has_buffers() const noexcept { return block_ != nullptr; }

  Tally check_order(Announcement announcement);
  Tally check_atomics();
  Tally check_large_transfers();

  // Only a leader's result counts.
  Speed measure();

 private:
  void repeat(const auto& batch) const;
  double round_trip_seconds();
  double bytes_per_second();

  std::span<uint64_t> inbox() const noexcept { return {block_.get(), words_}; }
  std::span<uint64_t> outbox() const noexcept { return {block_.get() + words_, words_}; }

  const Ring& ring_;
  Watchdog& watchdog_;
  double seconds_;
  size_t words_;
  std::unique_ptr<uint64_t, Destroyer<shmem_free>> block_;
  uint64_t stamp_ = 0;  // Counts transfers, alike on all PEs.
};

}  // namespace pgas::oshcheck
