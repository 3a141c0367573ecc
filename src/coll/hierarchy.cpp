#include "coll/hierarchy.hpp"

#include <algorithm>
#include <unordered_set>

namespace pgas::coll {
namespace {

Members members_with(const Members& members, std::vector<int> ranks) {
  for (int& rank : ranks) rank = members.pe(rank);
  return Members::listed(std::move(ranks));
}

}  // namespace

Hierarchy::Hierarchy(const Placement& placement, Members members, int pe)
    : placement_(placement),
      members_(std::move(members)),
      rank_(members_.rank_of(pe)),
      node_(members_with(members_, ranks_on_node_of(pe))),
      node_rank_(node_.rank_of(pe)),
      leaders_(is_leader() && spans_nodes() ? find_leaders() : PeSet{node_.pe(0), 1, 1}),
      leader_rank_(leaders_.rank_of(pe)) {}

std::vector<int> Hierarchy::ranks_on_node_of(int pe) const {
  const PeSet node = placement_.neighbours_of(pe);
  std::vector<int> ranks;
  for (int index = 0; index < node.size; ++index) {
    if (const int rank = members_.rank_of(node.pe(index)); rank >= 0) ranks.push_back(rank);
  }
  std::ranges::sort(ranks);
  return ranks;
}

Members Hierarchy::find_leaders() const {
  const auto lowest = placement_.lowest_pes();
  if (lowest && members_.strided() == PeSet{0, 1, placement_.n_pes()}) return *lowest;
  std::vector<int> pes;
  std::unordered_set<int> nodes;
  for (int rank = 0; rank < members_.size(); ++rank) {
    const int pe = members_.pe(rank);
    if (nodes.insert(placement_.node_of(pe)).second) pes.push_back(pe);
  }
  return Members::listed(std::move(pes));
}

// Most often the leader is the node's lowest PE, and so the first that is tried.
int Hierarchy::leader_of(int pe) const {
  const PeSet node = placement_.neighbours_of(pe);
  for (int index = 0;; ++index) {
    if (const int leader = leaders_.rank_of(node.pe(index)); leader >= 0) return leader;
  }
}

const Hierarchy::NodeOrder& Hierarchy::node_order() {
  if (node_order_) return *node_order_;
  NodeOrder& order = node_order_.emplace(NodeOrder{{}, {0}});
  for (int leader = 0; leader < leaders_.size(); ++leader) {
    std::ranges::copy(ranks_on_node_of(leaders_.pe(leader)), std::back_inserter(order.ranks));
    order.starts.push_back(order.ranks.size());
  }
  return order;
}

}  // namespace pgas::coll
