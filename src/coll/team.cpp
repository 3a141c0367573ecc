#include "coll/team.hpp"

#include <unordered_set>

#include "coll/reduce.hpp"

namespace pgas::coll {
namespace {

struct Area {
  NodeGroup::Area node;
  Leaders::Area leaders;
  std::array<std::byte, Group::kSpareBytes> spare;
  Team::Votes votes;
};
static_assert(sizeof(Area) <= Team::kSharedBytes);

Members on_this_node(const Router& router, const Members& members) {
  const PeSet node = router.placement().neighbours_of(router.pe());
  std::vector<int> ranks;
  for (int index = 0; index < node.size; ++index) {
    if (const int rank = members.rank_of(node.pe(index)); rank >= 0) ranks.push_back(rank);
  }
  std::ranges::sort(ranks);
  std::vector<int> pes(ranks.size());
  std::ranges::transform(ranks, pes.begin(), [&](int rank) { return members.pe(rank); });
  return Members::listed(std::move(pes));
}

Members first_on_each_node(const Router& router, const Members& members) {
  const Placement& placement = router.placement();
  if (members.strided() == PeSet{0, 1, router.n_pes()} && placement.lowest_pes()) {
    return *placement.lowest_pes();
  }
  std::vector<int> pes;
  std::unordered_set<int> nodes;
  for (int rank = 0; rank < members.size(); ++rank) {
    if (nodes.insert(placement.node_of(members.pe(rank))).second) pes.push_back(members.pe(rank));
  }
  return Members::listed(std::move(pes));
}

}  // namespace

Team::Team(Router& router, const Members& members, int slot, Location area, uint64_t last_turn)
    : Group(router, members, area + offsetof(Area, spare)),
      slot_(slot),
      area_(area),
      node_(router, on_this_node(router, members), area + offsetof(Area, node), spare(),
            last_turn) {
  if (!spans_nodes()) return;
  if (node_.rank() == 0) {
    leaders_.emplace(router, first_on_each_node(router, members), area + offsetof(Area, leaders),
                     spare());
  }
  levels_.emplace(*this, node_, leaders_ ? &*leaders_ : nullptr);
}

Team::Votes Team::count(const Votes& votes, const Kernel& kernel) {
  const Location where = area_ + offsetof(Area, votes);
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
