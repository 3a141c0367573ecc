// A worker's backlog, and the order that fences and flushes need. How each operation is carried out
// is in origin.cpp.
#include "net/worker.hpp"

#include <algorithm>
#include <bit>

namespace pgas::net {
namespace {

using Kind = Command::Kind;

constexpr size_t kAtomicsInFlight = 4096;
constexpr size_t kStalledVisitsPerCall = 8;

// A block is packed only if a message has room for this many.
constexpr size_t kBlocksWorthAPack = 16;

}  // namespace

Worker::Worker(Shared& shared, int number)
    : most_packed_bytes_(std::clamp<size_t>(shared.capabilities.max_payload / kBlocksWorthAPack, 16,
                                            RecordHead::kMostBytes)),
      packs_atomics_(!shared.adapter_atomics),
      shared_(shared),
      budget_(shared.placement, shared.job.pe, shared.tuning.max_connections),
      packs_(shared.tuning.pack_pool_bytes / static_cast<size_t>(shared.workers),
             shared.capabilities.max_payload),
      burst_(shared.tuning.hold),
      heartbeat_(shared.tuning.heartbeat),
      driver_(shared.adapter.start(number, shared.job, *this)),
      traffic_(driver_->descriptors().front()) {
  if (!shared.capabilities.takes_unregistered) {
    bounces_.emplace(shared.adapter, shared.tuning.bounce_bytes, shared.tuning.bounce_buffers);
    small_bounces_.emplace(shared.adapter, shared.tuning.small_bounce_bytes,
                           shared.tuning.small_bounce_buffers);
  }
  if (shared.adapter_atomics) words_.emplace(shared.adapter, sizeof(uint64_t), kAtomicsInFlight);
}

// Keys go before the connections that they were unpacked for.
Worker::~Worker() {
  for (auto& [pe, peer] : peers_) {
    peer.regions = {};
    peer.retired_keys.clear();
  }
}

FlowSet& Worker::add_flow_set(FlowSet::Pattern pattern) {
  // A context is often made by one thread for another, which should be the one to get the bias.
  const Lock lock = Lock::as_guest(*this);
  return flow_sets_.emplace_back(*this, pattern);
}

Flow& Worker::flow_to(FlowSet& set, int pe) {
  if (Flow* cached = set.cached(pe)) [[likely]]
    return *cached;
  auto entry = set.flows.find(pe);
  if (entry == set.flows.end()) {
    using Claim = ConnectionBudget::Claim;
    const Claim claim = set.pattern == FlowSet::Pattern::kDense ? Claim::kNone : Claim::kFirstUse;
    entry = set.flows.try_emplace(pe, set, peer_for(pe, claim), pool_).first;
  }
  Flow& flow = entry->second;
  // Strided sets of PEs share low bits, so the cache is some times larger than the set.
  const size_t wanted =
      std::bit_ceil(std::min<size_t>(8 * set.flows.size(), static_cast<size_t>(shared_.job.n_pes)));
  if (set.cache.size() < wanted) {
    set.cache.assign(wanted, nullptr);
    set.cache_mask = static_cast<unsigned>(wanted - 1);
  }
  return *(set.cache[static_cast<unsigned>(pe) & set.cache_mask] = &flow);
}

bool Worker::is_full(const Flow& flow) const noexcept {
  return flow.flushable.size() + flow.awaited.size() >= shared_.tuning.max_unfinished;
}

// Where each fence costs a round trip, operations queue up so cheaply that no burst is seen. They
// should be packed all the same.
bool Worker::is_backed_up_by_fences(const Flow& flow) const noexcept {
  return flow.write_flushes > 0 && 2 * flow.flushable.size() >= shared_.tuning.max_unfinished;
}

bool Worker::has_room(FlowSet& set, int pe) {
  const Lock lock(*this);
  return !is_full(flow_to(set, pe));
}

bool Worker::submit(FlowSet& set, int pe, const Command& command, IfFull if_full,
                    LocalRegions::Pointer region) {
  const Lock lock(*this);
  Flow& flow = flow_to(set, pe);
  if (!command.is_small) flow.run = 0;
  if (command.kind != Kind::kPut || !write_inline(flow, command.remote, command.local)) {
    if (if_full == IfFull::kRefuse && is_full(flow)) return false;
    start(flow, command, std::move(region));
    if (is_backed_up_by_fences(flow)) untimed_ = 0;
  }
  if (command.is_small && burst_.is_timing_a_send()) burst_.sent(Clock::now());
  return true;
}

// Where writes keep their order, a blocking put of this size is copied, and returns at once.
bool Worker::would_block_on_a_fence(const Flow& flow, const Command& command) const noexcept {
  return !shared_.capabilities.ordered_writes && command.kind == Kind::kPut &&
         command.request != nullptr && command.local.size() <= shared_.tuning.bounce_bytes &&
         (flow.write_flushes > 0 || (flow.unflushed_writes && flow.epoch != flow.set.epoch));
}

std::shared_ptr<std::byte[]> Worker::copy_of(std::span<const std::byte> bytes) {
  auto copy =
      std::allocate_shared<std::byte[]>(std::pmr::polymorphic_allocator<>(&pool_), bytes.size());
  std::ranges::copy(bytes, copy.get());
  return copy;
}

void Worker::start(Flow& flow, const Command& command, LocalRegions::Pointer region) {
  if (would_block_on_a_fence(flow, command) && region == nullptr) {
    Command released = command;
    released.request = nullptr;
    Operation& put = enqueue(flow, released);
    put.copy = copy_of(command.local);
    put.local = {put.copy.get(), command.local.size()};
  } else {
    enqueue(flow, command).region = std::move(region);
  }
  // Its target may wait for it, but no request of ours says when it has landed.
  if (command.awaited && command.request == nullptr &&
      !std::exchange(flow.listed_as_notified, true)) {
    notified_.push_back(&flow);
  }
  advance(flow);
  // What it waits for may have finished already. And where a send takes a system call, a poll adds
  // little. It stands in for a service thread that listens, but may get no core.
  const bool serves =
      !command.awaited && !shared_.capabilities.rdma && listens_.load(std::memory_order_relaxed);
  // The reply that lets the flow return to RDMA after a fence wakes nobody.
  const bool is_kept_from_rdma =
      flow.peer.has_rdma() && flow.updates_acked < flow.updates_before_fence;
  if (!flow.backlog.empty() || serves || is_kept_from_rdma) progress_in_passing();
  // An adapter would have moved all of a large transfer while the program computes.
  if (!flow.bulk.empty() && command.local.size() > shared_.tuning.bulk_from &&
      shared_.capabilities.rdma) {
    hand_over();
  }
}

Operation& Worker::enqueue(Flow& flow, const Command& command) {
  close_pack(flow);
  std::pmr::list<Operation>& list = command.awaited ? flow.awaited : flow.flushable;
  Operation& operation = list.emplace_back(command, flow);
  operation.position = std::prev(list.end());
  operation.epoch = flow.set.epoch;
  if (command.request != nullptr) command.request->expect();
  if (!command.awaited) list_as_dirty(flow);
  if (!flow.peer.is_in_budget && flow.set.pattern != FlowSet::Pattern::kDense) [[unlikely]]
    count_relayed(flow.peer, command.local.size());
  flow.backlog.push(operation);
  return operation;
}

bool Worker::fence(FlowSet& set) {
  const std::lock_guard lock(mutex_);
  ++set.epoch;
  for (Flow* flow : set.clear) {
    flow->clear_bytes = 0;
    flow->listed_as_clear = false;
  }
  set.clear.clear();
  return set.routed_packs > 0;
}

void Worker::flush(FlowSet& set, std::span<const int> pes, Request& request) {
  const Lock lock(*this);
  const auto flush_to = [&](int pe) {
    const auto entry = set.flows.find(pe);
    if (entry != set.flows.end() && entry->second.is_dirty()) flush_flow(entry->second, request);
  };
  if (pes.empty()) flush_dirty(set, request);
  for (const int pe : pes) {
    flush_to(pe);
    if (set.routed_packs > 0 && budget_.gateway_to(pe) != pe) flush_to(budget_.gateway_to(pe));
  }
  end_burst_of_this_thread();
}

void Worker::flush_everything(Request& request) {
  const Lock lock(*this);
  for (Flow* flow : notified_) {
    flow->listed_as_notified = false;
    flush_flow(*flow, request, /*with_notifications=*/true);
  }
  notified_.clear();
  for (FlowSet& set : flow_sets_) flush_dirty(set, request);
}

// A flow stays listed until its flush is over, as another thread's flush has to wait too.
void Worker::flush_dirty(FlowSet& set, Request& request) {
  std::erase_if(set.dirty, [](Flow* flow) { return !(flow->listed_as_dirty = flow->is_dirty()); });
  for (Flow* flow : set.dirty) flush_flow(*flow, request);
}

void Worker::flush_flow(Flow& flow, Request& request, bool with_notifications) {
  enqueue(flow, {.kind = Kind::kFlush, .request = &request}).needs_reply = with_notifications;
  advance(flow);
}

void Worker::list_as_dirty(Flow& flow) {
  if (std::exchange(flow.listed_as_dirty, true)) return;
  flow.dirty_since = flow.set.epoch;
  flow.set.dirty.push_back(&flow);
}

bool Worker::poll() {
  // Another thread that is inside will poll, but will not send what this one has left.
  if (holds_for_this_thread()) {
    mutex_.lock();
  } else if (!mutex_.try_lock()) {
    return false;
  }
  const Lock lock(*this, std::adopt_lock);
  attendance_.note_poll();
  end_burst_of_this_thread();
  if (has_work()) had_work_.store(true, std::memory_order_relaxed);
  // News of the service thread's work keeps a waiting thread awake, and so takes over from it.
  return progress() || std::exchange(served_, false);
}

// Flows and peers compete for queues, windows and buffers, and any of them may have no end. Any
// fixed order of turns can fall into step with the completions, so chance picks the first.
bool Worker::advance_stalled() {
  if (stalled_.size() > 1) {
    const auto first = static_cast<ptrdiff_t>(random_() % stalled_.size());
    std::rotate(stalled_.begin(), stalled_.begin() + first, stalled_.end());
  }
  bool moved = false;
  const auto advance_and_stay = [&](auto* each) {
    moved |= advance(*each);
    return each->listed_as_stalled = each->has_queued();
  };
  size_t kept = 0;
  // NOLINTNEXTLINE(modernize-loop-convert): advancing one may list another.
  for (size_t next = 0; next < stalled_.size(); ++next) {
    const auto each = stalled_[next];
    if (std::visit(advance_and_stay, each)) stalled_[kept++] = each;
  }
  stalled_.resize(kept);
  return moved;
}

bool Worker::progress() {
  if (shared_.error || shared_.halted) return false;
  bool moved = driver_->poll();
  moved |= advance_stalled();
  if (moved) shared_.wake_word.wake();  // It may be what another thread is asleep for.
  return moved;
}

// For a call that waits for nothing. A poll visits all stalled flows, and there may be thousands,
// so many such calls share one. The service thread watches over what is stalled meanwhile.
void Worker::progress_in_passing() {
  if (++calls_since_progress_ * kStalledVisitsPerCall < stalled_.size()) return;
  calls_since_progress_ = 0;
  progress();
}

// Returns whether anything was posted.
bool Worker::advance(Flow& flow) {
  const uint64_t before = accepted_;
  const auto drain = [this](IntrusiveQueue<Operation>& queue) {
    while (!queue.empty() && issue(queue.front())) complete(queue.pop());
  };
  bool moved = false;
  if (flow.peer.is_reachable() && !shared_.error && !shared_.halted) {
    Connection& connection = *flow.peer.next_hop->connection;
    connection.begin_chain();
    drain(flow.retries);
    drain(flow.bulk);
    for (; !flow.backlog.empty() && pass_fence(flow.backlog.front()); moved = true) {
      Operation& next = flow.backlog.front();
      next.updates_to_follow = next.follows_puts ? flow.updates_sent : flow.updates_before_fence;
      // A flush follows the large transfers that it is for, and must not hold up the rest either.
      next.is_bulk = next.kind == Kind::kFlush ? !flow.bulk.empty()
                                               : next.kind != Kind::kNotify &&
                                                     next.local.size() > shared_.tuning.bulk_from;
      if (next.is_bulk) {
        flow.bulk.push(flow.backlog.pop());
        drain(flow.bulk);
      } else if (issue(next)) {
        complete(flow.backlog.pop());
      } else {
        break;
      }
    }
    connection.end_chain();
  }
  flow.chained = 0;
  if (flow.has_queued()) list_as_stalled(flow);
  update_clearance(flow);
  return moved || accepted_ != before;
}

// Returns whether `next` can start without overtaking anything from before a fence. That leaves one
// case to may_use_rdma(): messages keep their order, but RDMA may pass them.
//
// IBV_SEND_FENCE would not cover loops or the target's CPU, and on Soft-RoCE a fenced request that
// has to be sent again can stop its queue pair for good.
bool Worker::pass_fence(Operation& next) {
  Flow& flow = next.flow;
  const bool is_fenced = next.epoch != flow.epoch;
  if ((!is_fenced && !next.follows_puts) || next.kind == Kind::kFlush) return true;
  // Signals that add need not wait for each other, as their order changes nothing.
  const bool follows_atomics =
      is_fenced || next.atomic.op != AtomicOp::kAdd || flow.atomic_loops > 0;
  if (!flow.bulk.empty() || (follows_atomics && flow.adapter_atomics > 0)) return false;
  if (!shared_.capabilities.ordered_writes) {
    if (flow.unflushed_writes && !post_write_flush(next)) return false;
    if (flow.write_flushes > 0) return false;
  }
  flow.epoch = next.epoch;
  if (is_fenced) flow.updates_before_fence = flow.updates_sent;
  return true;
}

// A neighbour is reached through the adapter only for atomics.
void Worker::update_clearance(Flow& flow) const {
  const bool ordered = shared_.capabilities.ordered_writes;
  const bool clear = (ordered || flow.epoch == flow.set.epoch) && flow.peer.has_rdma() &&
                     flow.backlog.empty() && flow.bulk.empty() && flow.pack == nullptr &&
                     flow.adapter_atomics == 0 && flow.updates_acked == flow.updates_sent &&
                     shared_.addresses.wake_word(flow.pe) == nullptr;
  flow.clear_bytes = clear ? flow.peer.connection->limits().inline_bytes : 0;
  if (flow.clear_bytes > 0 && !ordered && !std::exchange(flow.listed_as_clear, true)) {
    flow.set.clear.push_back(&flow);
  }
}

// One of the operation's fragments is over, or its last one has been posted.
void Worker::complete(Operation& operation) {
  if (--operation.pending > 0) return;
  Flow& flow = operation.flow;
  const auto retire = [&](Operation& over) {
    if (over.region != nullptr && over.region.use_count() == 1) {
      finished_regions_.push_back(std::move(over.region));
    }
    if (over.pack != nullptr) retire_pack(flow, std::move(over.pack));
    Request* request = over.request;
    (over.awaited ? flow.awaited : flow.flushable).erase(over.position);
    if (request != nullptr) request->complete();
  };
  if (operation.kind != Kind::kFlush) retire(operation);
  while (!flow.flushable.empty() && flow.flushable.front().pending == 0) {
    retire(flow.flushable.front());
  }
}

}  // namespace pgas::net
