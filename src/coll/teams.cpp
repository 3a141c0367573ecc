#include "coll/teams.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "coll/in_place.hpp"

namespace pgas::coll {

namespace {

// Each parent tries all slots, in an order of its own. If two threads' splits shared an order,
// each could keep pushing the other on to the next slot, until they had none left.
int slot_to_try(int parent_slot, int attempt) {
  static_assert(std::has_single_bit(unsigned{kMaxTeams}), "so that any odd step visits all");
  return (parent_slot + attempt * (2 * parent_slot + 1)) % kMaxTeams;
}

struct Choice {
  int color;
  int key;
};

// An allgather by OR-reduction: each member fills in its own entry, and leaves the rest zero.
std::vector<Choice> choices_of(Team& team, Choice own) {
  std::vector<Choice> choices(static_cast<size_t>(team.size()));
  choices[static_cast<size_t>(team.rank())] = own;
  run_in_place(team, {CollectiveArgs::Kind::kReduction, std::as_writable_bytes(std::span(choices)),
                      0, kOperator<Or, int>});
  return choices;
}

}  // namespace

Teams::Teams(Setup setup, Location areas)
    : setup_(std::move(setup)), router_(setup_.router), areas_(areas) {
  claimed_.set(kWorldSlot).set(kNodeSlot);
  create(PeSet{0, 1, router_.n_pes()}, kWorldSlot, 0);
  create(router_.placement().neighbours_of(router_.pe()), kNodeSlot, 0).is_in_the_shared_domain =
      true;
}

Team& Teams::start_finalize_team() {
  return finalize_team_.emplace(setup_, world().members(), kMaxTeams, area_of(kMaxTeams), 0);
}

// Each member claims its first free slot, and all retry from the furthest claim until they hold the
// same slot. Claiming first is what keeps two threads' splits from agreeing on one slot.
std::optional<Team*> Teams::split(Team& parent, const Members& members) {
  const bool member = members.rank_of(router_.pe()) >= 0;
  for (int from = 0; from < kMaxTeams;) {
    Claim claim{kMaxTeams, 0};
    Team::Values bids{INT64_MIN, INT64_MIN, 0};
    if (member) {
      claim = claim_first_free(parent.slot(), from);
      bids = {claim.attempt, -claim.attempt, static_cast<int64_t>(claim.last_turn)};
    }
    const auto [furthest, negated_nearest, last_turn] = parent.allreduce_max(bids);
    const int slot = slot_to_try(parent.slot(), claim.attempt);
    if (furthest == -negated_nearest && furthest < kMaxTeams) {
      if (!member) return nullptr;
      Team& team = create(members, slot, static_cast<uint64_t>(last_turn));
      team.is_in_the_shared_domain = parent.is_in_the_shared_domain;
      return &team;
    }
    if (claim.attempt < kMaxTeams) release(slot, 0);
    from = static_cast<int>(furthest);
  }
  return std::nullopt;
}

std::optional<std::pair<Team*, Team*>> Teams::split_2d(Team& parent, int width) {
  width = std::min(width, parent.size());
  const Members& all = parent.members();
  const auto row = split(parent, all.with_ranks(all.ranks().row(parent.rank(), width)));
  if (!row) return std::nullopt;
  const auto column = split(parent, all.with_ranks(all.ranks().column(parent.rank(), width)));
  if (column) return std::pair(*row, *column);
  destroy(**row);
  return std::nullopt;
}

std::optional<Team*> Teams::split_by_color(Team& parent, int color, int key) {
  const std::vector<Choice> choices = choices_of(parent, {color, key});
  if (std::ranges::max(choices, {}, &Choice::color).color < 0) return nullptr;
  const auto choice_of = [&](int rank) { return choices[static_cast<size_t>(rank)]; };
  std::vector<int> chosen;
  for (int rank = 0; color >= 0 && rank < parent.size(); ++rank) {
    if (choice_of(rank).color == color) chosen.push_back(rank);
  }
  std::ranges::stable_sort(chosen, {}, [&](int rank) { return choice_of(rank).key; });
  for (int& member : chosen) member = parent.pe(member);
  return split(parent, Members::listed(std::move(chosen)));
}

void Teams::destroy(Team& team) {
  const int slot = team.slot();
  const uint64_t last_turn = team.retire();
  teams_[static_cast<size_t>(slot)].reset();
  release(slot, last_turn);
}

Teams::Claim Teams::claim_first_free(int parent_slot, int from) {
  const std::lock_guard lock(mutex_);
  for (int attempt = from; attempt < kMaxTeams; ++attempt) {
    const auto slot = static_cast<size_t>(slot_to_try(parent_slot, attempt));
    if (claimed_[slot]) continue;
    claimed_.set(slot);
    return {attempt, last_turn_};
  }
  return {kMaxTeams, last_turn_};
}

void Teams::release(int slot, uint64_t last_turn) {
  const std::lock_guard lock(mutex_);
  claimed_.reset(static_cast<size_t>(slot));
  last_turn_ = std::max(last_turn_, last_turn);
}

Team& Teams::create(const Members& members, int slot, uint64_t last_turn) {
  auto& team = teams_[static_cast<size_t>(slot)];
  team = std::make_unique<Team>(setup_, members, slot, area_of(slot), last_turn);
  if (slot > kNodeSlot) team->set_serial(++splits_);
  return *team;
}

}  // namespace pgas::coll
