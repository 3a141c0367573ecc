// Puts, gets, atomics, waits, locks, fences and quiets, as the detector sees them.
#pragma once

#include "debug/race/hooks.hpp"
#include "debug/race/turn.hpp"

namespace pgas::debug::race {

class Transfers {
 public:
  void log(Turn& turn, const Transfer& transfer, Lane request);
  void fence(Turn& turn, shmem_ctx_t context);
  void quiet(Turn& turn, const Scope& scope);

  // Destroying a team, or waiting for a channel's messages, completes requests that nobody has
  // tested.
  static void complete_requests(Turn& turn);

  // For fetching atomics that have their results.
  static void observe_fetched(Turn& turn, std::span<const Fetch> fetches);

  static void use(Turn& turn, const LocalBuffer& buffer, Lane request);
  static void watch(Turn& turn, Interval word);
  static void unlock(Turn& turn, const Range& lock);

 private:
  Lane lane_of(shmem_ctx_t context);
  void complete(Turn& turn, Lane lane, int target);

  std::unordered_map<shmem_ctx_t, Lane> lanes_;
  // The _nbi atomics that no quiet has completed, by their lane, PE and word.
  std::map<std::tuple<Lane, int, Segment, size_t>, Fetch> fetches_;
};

}  // namespace pgas::debug::race
