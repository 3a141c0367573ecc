#pragma once

#include <optional>
#include <vector>

#include "coll/schedule.hpp"
#include "core/placement.hpp"

namespace pgas::coll {

// How a group's members lie on nodes, as one of them works it out alone. On each node the member
// with the lowest rank is the leader.
class Hierarchy {
 public:
  // All ranks, node by node in the order of the leaders.
  struct NodeOrder {
    std::vector<int> ranks;
    std::vector<size_t> starts;  // Of each node in `ranks`, and then the end.
  };

  // `placement` outlives it.
  Hierarchy(const Placement& placement, Members members, int pe);

  Level all() const noexcept { return {members_, rank_}; }
  Level node() const noexcept { return {node_, node_rank_}; }
  bool spans_nodes() const noexcept { return node_.size() != members_.size(); }
  bool is_leader() const noexcept { return node_rank_ == 0; }

  // Whether each node's members have ranks in a row, so that combining them by node keeps the order
  // of ranks. All members say the same.
  bool is_consecutive() const noexcept {
    return !spans_nodes() || (members_.strided() && placement_.in_blocks());
  }

  // ---- Only for a leader ----

  Level leaders() const noexcept { return {leaders_, leader_rank_}; }

  // The rank among the leaders of the one on the node of the member `pe`.
  int leader_of(int pe) const;

  // It takes a word for each member, and so is only for collectives whose result is that large.
  const NodeOrder& node_order();

 private:
  std::vector<int> ranks_on_node_of(int pe) const;
  Members find_leaders() const;

  const Placement& placement_;
  Members members_;
  int rank_;
  Members node_;
  int node_rank_;
  Members leaders_;
  int leader_rank_;
  std::optional<NodeOrder> node_order_;
};

}  // namespace pgas::coll
