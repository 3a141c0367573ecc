#include "coll/group.hpp"

namespace pgas::coll {

void Group::sync_in_levels() {
  if (size() > 1 && !hierarchy_.spans_nodes()) return sync_node();
  at_leader([this] {
    run({CollectiveArgs::Kind::kBarrier},
        [this](Schedule& steps) { plan_barrier(steps, hierarchy_.leaders()); });
  });
}

void share_leaders_copy(Group& group, Location result, size_t bytes) {
  const int leader = group.hierarchy().node().members.pe(0);
  if (bytes != 0) copy_from(group.router(), leader, result, result, bytes);
  group.sync_node();
}

}  // namespace pgas::coll
