// The collectives of a team that spans nodes: within each node, and between one leader for each.
#pragma once

#include "coll/leaders.hpp"
#include "coll/movement.hpp"
#include "coll/node_group.hpp"
#include "coll/reduce.hpp"

namespace pgas::coll {

class Levels {
 public:
  // `leaders` is null unless this PE is one.
  Levels(Group& team, NodeGroup& node, Leaders* leaders) noexcept
      : team_(team), node_(node), leaders_(leaders) {}

  // Whether each node's members have ranks in a row, as scans, gathers and all-to-alls need.
  bool in_rank_order() const noexcept {
    return team_.members().strided() && team_.router().placement().in_blocks();
  }

  // Up to Leaders::kSmallBytes, in any memory.
  void reduce_small(void* dest, const void* source, size_t count, const Kernel& kernel,
                    Span span) const;
  void reduce_large(Location dest, Location source, size_t count, const Kernel& kernel) const;

  void broadcast(Location dest, Location source, size_t bytes, int root) const;
  void allgather(Location dest, Location source, size_t bytes) const;
  void allgatherv(const DestForTotal& dest, Location source, size_t bytes) const;

  // Whether an all-to-all gains from one reader for the whole node.
  bool reads_together(size_t bytes) const noexcept;
  // Between two syncs of the team.
  void read_for_the_node(Location dest, Location source, size_t bytes) const;

 private:
  void broadcast_small(Location dest, Location source, size_t bytes, int holder) const;
  void gather(Location dest, size_t total, size_t offset, Location source, size_t bytes,
              const Leaders::Offsets& offsets) const;
  void share_leaders_copy(Location buffer, size_t bytes) const;
  int leader_of(int pe) const;

  Group& team_;
  NodeGroup& node_;
  Leaders* leaders_;
};

}  // namespace pgas::coll
