#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "coll/team.hpp"

namespace pgas::coll {

// The teams that this PE belongs to. Threads may split and destroy different teams at once.
class Teams {
 public:
  static constexpr int kWorldSlot = 0;
  static constexpr int kNodeSlot = 1;

  // The extra area is for the finalize team.
  static constexpr size_t kSharedBytes = (kMaxTeams + 1) * Team::kAreaBytes;

  // `areas` has kSharedBytes of the library segment.
  Teams(Setup setup, Location areas);

  const Setup& setup() const noexcept { return setup_; }

  Team& world() const noexcept { return *teams_[kWorldSlot]; }

  // A duplicate of the world team, so that no step of finalize can pair with a step of one of the
  // program's collectives.
  Team& start_finalize_team();

  // Null unless a team lives in `slot`.
  Team* find(size_t slot) const noexcept {
    return slot < teams_.size() ? teams_[slot].get() : nullptr;
  }

  // Collective over `parent`. Members may name different sets if those do not overlap. The result
  // is empty on all PEs if they have no slot in common, and holds null for a PE outside its set.
  std::optional<Team*> split(Team& parent, const Members& members);

  // Collective over `parent`: this PE's row and column in rows of `width`, or neither.
  std::optional<std::pair<Team*, Team*>> split_2d(Team& parent, int width);

  // As split(), for the members that give the same color. A negative color joins no team.
  std::optional<Team*> split_by_color(Team& parent, int color, int key);

  // Collective over `team`.
  void destroy(Team& team);

 private:
  struct Claim {
    int attempt;  // kMaxTeams if no slot was free.
    uint64_t last_turn;
  };

  Claim claim_first_free(int parent_slot, int from);
  void release(int slot, uint64_t last_turn);
  Team& create(const Members& members, int slot, uint64_t last_turn);

  Location area_of(int slot) const noexcept {
    return areas_ + static_cast<size_t>(slot) * Team::kAreaBytes;
  }

  Setup setup_;
  Router& router_;
  Location areas_;
  std::array<std::unique_ptr<Team>, kMaxTeams> teams_;
  std::optional<Team> finalize_team_;
  std::atomic<uint64_t> splits_ = 0;

  std::mutex mutex_;  // Guards the rest, and is never held while waiting.
  std::bitset<kMaxTeams> claimed_;
  uint64_t last_turn_ = 0;  // Of all teams destroyed so far.
};

}  // namespace pgas::coll
