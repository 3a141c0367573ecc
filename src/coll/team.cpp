#include "coll/team.hpp"

#include "coll/reduce.hpp"

namespace pgas::coll {
namespace {

struct Area {
  NodeGroup::Area node;
  Leaders::Area leaders;
  std::array<std::byte, Group::kSpareBytes> spare;
  Team::Votes votes;
};
static_assert(sizeof(Area) <= layout::kTeamAreaBytes);

Location area_of(int slot) {
  return layout::kTeamAreas + static_cast<size_t>(slot) * layout::kTeamAreaBytes;
}

// A node's PEs are numbered in a row, so its members have ranks in a row.
PeSet on_this_node(const Router& router, const PeSet& members) {
  int first = members.rank_of(router.pe());
  int end = first + 1;
  while (first > 0 && router.on_this_node(members.pe(first - 1))) --first;
  while (end < members.size && router.on_this_node(members.pe(end))) ++end;
  return {members.pe(first), members.stride, end - first};
}

std::vector<int> first_on_each_node(const Router& router, const PeSet& members) {
  std::vector<int> pes{members.pe(0)};
  for (int rank = 1; rank < members.size; ++rank) {
    if (router.node_of(members.pe(rank)) != router.node_of(pes.back()))
      pes.push_back(members.pe(rank));
  }
  return pes;
}

}  // namespace

Team::Team(Router& router, PeSet members, int slot, uint64_t last_turn)
    : Group(router, members, area_of(slot) + offsetof(Area, spare)),
      slot_(slot),
      node_(router, on_this_node(router, members), area_of(slot) + offsetof(Area, node), spare(),
            last_turn) {
  if (spans_nodes() && node_.rank() == 0) {
    levels_.leaders = &leaders_.emplace(router, first_on_each_node(router, members),
                                        area_of(slot) + offsetof(Area, leaders), spare());
  }
}

Team::Votes Team::count(const Votes& votes, const Kernel& kernel) {
  const Location where = area_of(slot_) + offsetof(Area, votes);
  auto& shared = *reinterpret_cast<Votes*>(router().addresses().local(where));
  shared = votes;
  reduce(*this, where, where, votes.size(), kernel, Span::kAll);
  return shared;
}

uint64_t Team::retire() {
  sync();
  if (leaders_) leaders_->retire();
  return node_.retire();
}

}  // namespace pgas::coll
