#include "coll/teams.hpp"

#include <algorithm>
#include <cstdint>

namespace pgas::coll {

using layout::kMaxTeams;

Teams::Teams(Router& router, PeSet node) : router_(router) {
  create({0, 1, router.n_pes()}, claim_from(kWorldSlot).slot, 0);
  create(node, claim_from(kNodeSlot).slot, 0);
}

// Each member claims its lowest free slot, and they try again from the highest of those until all
// have the same. Claiming first is what keeps two threads' splits from agreeing on one slot.
std::optional<Team*> Teams::split(Team& parent, const PeSet& members) {
  const bool member = members.rank_of(router_.pe()) >= 0;
  for (int first_slot = 0; first_slot < kMaxTeams;) {
    Claim claim{kMaxTeams, 0};
    Team::Votes votes{INT64_MIN, INT64_MIN, 0};
    if (member) {
      claim = claim_from(first_slot);
      votes = {claim.slot, -claim.slot, static_cast<int64_t>(claim.last_turn)};
    }
    const auto [highest, negated_lowest, last_turn] = parent.greatest(votes);
    if (highest == -negated_lowest && highest < kMaxTeams) {
      return member ? &create(members, claim.slot, static_cast<uint64_t>(last_turn)) : nullptr;
    }
    if (claim.slot < kMaxTeams) release(claim.slot, 0);
    first_slot = static_cast<int>(highest);
  }
  return std::nullopt;
}

std::optional<std::pair<Team*, Team*>> Teams::split_2d(Team& parent, int width) {
  width = std::min(width, parent.size());
  const auto row = split(parent, parent.members().row(parent.rank(), width));
  if (!row) return std::nullopt;
  const auto column = split(parent, parent.members().column(parent.rank(), width));
  if (column) return std::pair(*row, *column);
  destroy(**row);
  return std::nullopt;
}

void Teams::destroy(Team& team) {
  const int slot = team.slot();
  const uint64_t last_turn = team.retire();
  teams_[static_cast<size_t>(slot)].reset();
  release(slot, last_turn);
}

Teams::Claim Teams::claim_from(int first_slot) {
  const std::lock_guard lock(mutex_);
  auto slot = static_cast<size_t>(first_slot);
  while (slot < claimed_.size() && claimed_[slot]) ++slot;
  if (slot < claimed_.size()) claimed_.set(slot);
  return {static_cast<int>(slot), last_turn_};
}

void Teams::release(int slot, uint64_t last_turn) {
  const std::lock_guard lock(mutex_);
  claimed_.reset(static_cast<size_t>(slot));
  last_turn_ = std::max(last_turn_, last_turn);
}

Team& Teams::create(const PeSet& members, int slot, uint64_t last_turn) {
  auto& team = teams_[static_cast<size_t>(slot)];
  team = std::make_unique<Team>(router_, members, slot, last_turn);
  return *team;
}

}  // namespace pgas::coll
