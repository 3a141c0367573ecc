#include "coll/node_tree.hpp"

#include <algorithm>
#include <map>

namespace pgas::coll {
namespace {

constexpr size_t kFanOut = 8;

constexpr size_t kArrivals = 0;
constexpr size_t kReleases = sizeof(uint32_t);

}  // namespace

// PEs that share cores must be scheduled once for each level, so their tree is flat.
NodeTree::NodeTree(const Setup& setup, Level node) : router_(setup.router) {
  const PeSet neighbours = router_.placement().neighbours_of(router_.pe());
  const int leader = node.members.pe(0);
  std::map<int, std::vector<int>> by_socket;
  for (int rank = 0; rank < node.size(); ++rank) {
    const int pe = node.members.pe(rank);
    std::vector<int>& earlier =
        by_socket[setup.sockets[static_cast<size_t>(neighbours.rank_of(pe))]];
    const bool under_leader = earlier.empty() || router_.waiter().oversubscribed();
    const int parent = under_leader ? leader : earlier[(earlier.size() - 1) / kFanOut];
    earlier.push_back(pe);
    if (rank == 0) continue;
    if (pe == router_.pe()) parent_ = parent;
    if (parent == router_.pe()) children_.push_back(pe);
  }
  if (node.size() == 2) only_other_ = node.members.pe(1 - node.rank);
}

void NodeTree::fan_in(Location counters) const {
  if (!children_.empty()) take(counters + kArrivals, children_);
  if (parent_) add(*parent_, counters + kArrivals);
}

void NodeTree::fan_out(Location counters) const {
  if (parent_) take(counters + kReleases, {&*parent_, 1});
  for (const int child : children_) add(child, counters + kReleases);
}

// Two members need only one trip between caches, as both go at once.
void NodeTree::sync(Location counters) const {
  if (only_other_) {
    add(*only_other_, counters + kArrivals);
    return take(counters + kArrivals, {&*only_other_, 1});
  }
  fan_in(counters);
  fan_out(counters);
}

void NodeTree::add(int pe, Location counter) const {
  router_.fetching(pe, counter, AtomicOp::kAdd, 1U);
  router_.wake(pe);
}

// Waits for an addition from each of `from`. None of them can leave while this PE waits, so one
// that has finalized has never come. Subtracting keeps the mark of a PE that is in the next call
// already.
void NodeTree::take(Location counter, std::span<const int> from) const {
  auto* word = reinterpret_cast<uint32_t*>(router_.addresses().local(counter));
  const auto count = static_cast<uint32_t>(from.size());
  const auto all_have_come = [&] { return load_acquire(word) >= count; };
  FinalizeLookout lookout(router_, FinalizeWatch::Need::kBlockingCollective);
  router_.waiter().until([&] {
    if (all_have_come()) return true;
    if (!lookout.is_due()) return false;
    for (const int pe : from) lookout.require(pe, all_have_come);
    return false;
  });
  apply(AtomicOp::kAdd, word, 0 - count);
}

}  // namespace pgas::coll
