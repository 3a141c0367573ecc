#include "coll/in_place.hpp"

#include <algorithm>
#include <cstring>

namespace pgas::coll {
namespace {

using Kind = CollectiveArgs::Kind;

// An element's alignment divides its size, and a slot's is only 16.
bool may_be_read_in_a_slot(size_t element_bytes) { return element_bytes % 32 != 0; }

void run_on_slots(ShmSlots& slots, const Team& team, const CollectiveArgs& args) {
  const std::span buffer = args.buffer;
  const bool reducing = args.kind == Kind::kReduction;
  slots.exchange(buffer.data(), reducing || team.rank() == args.root ? buffer.size() : 0);
  if (buffer.empty()) return;
  // A broadcast's root may have its buffer in read-only memory.
  if (team.rank() != args.root) std::memcpy(buffer.data(), slots.payload(args.root), buffer.size());
  for (int rank = 1; reducing && rank < team.size(); ++rank) {
    args.op.combine(buffer.data(), buffer.data(), slots.payload(rank),
                    buffer.size() / args.op.element_bytes);
  }
}

// On the root's node the data reaches the leader before it crosses the network.
void plan_broadcast_in_levels(Schedule& steps, const Hierarchy& hierarchy, int root, size_t bytes) {
  const int holder = hierarchy.all().members.pe(root);
  const int root_here = hierarchy.node().members.rank_of(holder);
  if (root_here >= 0) plan_broadcast(steps, hierarchy.node(), root_here, bytes);
  if (hierarchy.is_leader()) {
    plan_broadcast(steps, hierarchy.leaders(), hierarchy.leader_of(holder), bytes);
  }
  if (root_here < 0) plan_broadcast(steps, hierarchy.node(), 0, bytes);
}

// A reduction uses the levels only where that keeps the order of ranks. A large one does better
// without them: halving starts between neighbours, and keeps all members busy.
void plan_in_levels(Schedule& steps, const Hierarchy& hierarchy, const CollectiveArgs& args) {
  const size_t bytes = args.buffer.size();
  if (args.kind == Kind::kBroadcast)
    return plan_broadcast_in_levels(steps, hierarchy, args.root, bytes);
  const auto plan_among = [&](Level level) {
    if (args.kind == Kind::kBarrier) return plan_barrier(steps, level);
    plan_allreduce(steps, level, bytes / args.op.element_bytes, args.op.element_bytes);
  };
  if (!hierarchy.spans_nodes() ||
      (args.kind == Kind::kReduction && (!hierarchy.is_consecutive() || bytes >= kWorthHalving))) {
    return plan_among(hierarchy.all());
  }
  plan_reduce(steps, hierarchy.node(), bytes);
  if (hierarchy.is_leader()) plan_among(hierarchy.leaders());
  plan_broadcast(steps, hierarchy.node(), 0, bytes);
}

}  // namespace

bool try_on_slots(Team& team, const CollectiveArgs& args) {
  ShmSlots* slots = team.slots_for(args.buffer.size());
  if (slots == nullptr || !may_be_read_in_a_slot(args.op.element_bytes)) return false;
  run_on_slots(*slots, team, args);
  return true;
}

void run_in_place(Team& team, const CollectiveArgs& args) {
  if (try_on_slots(team, args)) return;
  team.run(args, [&](Schedule& steps) { plan_in_levels(steps, team.hierarchy(), args); });
}

void NonblockingCollectives::start(const Team& team, const CollectiveArgs& args, Request& request) {
  const std::lock_guard lock(mutex_);
  if (spare_.empty()) spare_.emplace_back(team.setup());
  Queue& queue = queues_[team.slot()];
  queue.started = queue.started % Team::kMostNumbers + 1;
  spare_.front().request = &request;
  plan_in_levels(spare_.front().executor.start(team.key_for(queue.started), args), team.hierarchy(),
                 args);
  queue.waiting.splice(queue.waiting.end(), spare_, spare_.begin());
  if (std::ranges::find(busy_, &queue) == busy_.end()) busy_.push_back(&queue);
  any_busy_ = true;
  advance(queue);
}

bool NonblockingCollectives::advance() {
  if (!any_busy_.load(std::memory_order_relaxed)) return false;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  bool moved = false;
  for (Queue* queue : busy_) moved |= advance(*queue);
  std::erase_if(busy_, [](const Queue* queue) { return queue->waiting.empty(); });
  any_busy_ = !busy_.empty();
  return moved;
}

// All members start them in the same order, so the oldest is among those that each one advances.
bool NonblockingCollectives::advance(Queue& queue) {
  bool moved = false;
  size_t advancing = 0;
  for (auto next = queue.waiting.begin();
       next != queue.waiting.end() && advancing < kMostAdvancing;) {
    const auto collective = next++;
    moved |= collective->executor.advance();
    if (collective->executor.is_over()) {
      collective->request->complete();
      spare_.splice(spare_.begin(), queue.waiting, collective);
      if (spare_.size() > kMostSpare) spare_.pop_back();
    } else {
      ++advancing;
    }
  }
  return moved;
}

bool NonblockingCollectives::any_under_way() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(busy_, [](const Queue* queue) { return !queue->waiting.empty(); });
}

bool NonblockingCollectives::try_retire(const Team& team) {
  const std::lock_guard lock(mutex_);
  const auto entry = queues_.find(team.slot());
  if (entry == queues_.end()) return true;
  if (!entry->second.waiting.empty()) return false;
  entry->second.started = 0;
  return true;
}

}  // namespace pgas::coll
