// When a worker holds small operations back, and when it lets them go.
#include <algorithm>

#include "net/worker.hpp"

namespace pgas::net {
namespace {

// Even in a burst, so many to one peer leave alone. A pack of one or two would save no post, and
// would need the target's CPU.
constexpr size_t kAloneToEachPeer = 2;

constexpr size_t kLongestChain = 32;

constexpr Burst::Clock::time_point kNotHeld{};

}  // namespace

std::variant<Flow*, Packing> Worker::make_room(FlowSet& set, int pe, Room room, bool may_route,
                                               const PackOptions& options) {
  note_sender();
  Flow* gateway = may_route ? route_to(set, pe) : nullptr;
  Flow& flow = gateway != nullptr ? *gateway : flow_to(set, pe);
  if (gateway != nullptr) room.bytes += Pack::kWord;

  if (!joins_open_pack(flow, room, options.request)) {
    const Clock::time_point due =
        options.request == nullptr ? due_for(flow, gateway != nullptr) : kNotHeld;
    if (flow.pack != nullptr) {
      close_pack(flow);
      advance(flow);
      poll_between_packs();
    }
    if (due == kNotHeld && !options.always) return Packing::kAlone;
    if (!open_pack(flow, room, due)) {
      // The buffers of other flows may be stuck behind a PE that is stopped.
      lacks_room_ = flow.packs_under_way > 0;
      return lacks_room_ ? Packing::kNoRoom : Packing::kAlone;
    }
  }
  Pack& pack = *flow.pack;
  if (options.request != nullptr && std::exchange(pack.request, options.request) == nullptr) {
    options.request->expect();
  }
  if (gateway != nullptr) {
    const Location number{Segment::kHeap, static_cast<size_t>(pe)};
    pack.append({RecordHead(RecordHead::Kind::kForward, number, 0).word()});
    set.routed_packs += std::exchange(pack.is_routed, true) ? 0 : 1;
  }
  return &flow;
}

// With thousands of peers, a pack for each would leave nearly empty. So one PE on each node takes
// the records for all of that node, and applies them through shared memory. Null for the direct
// way.
Flow* Worker::route_to(FlowSet& set, int pe) {
  if (flows_in_burst_ <= shared_.tuning.route_from || counted_burst_ != burst_.number() ||
      !(burst_.is_on() || set.in_session)) {
    return nullptr;
  }
  const int gateway = budget_.gateway_to(pe);
  if (gateway == pe) return nullptr;
  // It could overtake what has gone the direct way before a fence.
  const auto direct = set.flows.find(pe);
  if (direct != set.flows.end() && direct->second.is_dirty() &&
      direct->second.dirty_since != set.epoch) {
    return nullptr;
  }
  return &flow_to(set, gateway);
}

void Worker::note_sender() noexcept {
  lacks_room_ = false;
  const void* known = sender_.load(std::memory_order_relaxed);
  sender_.store(known == nullptr || known == this_thread() ? this_thread() : kSeveralThreads,
                std::memory_order_relaxed);
}

// Until when the flow's next small operation may wait for others.
Worker::Clock::time_point Worker::due_for(Flow& flow, bool is_routed) {
  const Clock::time_point now = Clock::now();
  const bool in_session = flow.set.in_session.load(std::memory_order_relaxed);
  if (!in_session && is_backed_up_by_fences(flow)) return now + shared_.tuning.hold;
  const Burst::Verdict verdict = in_session ? Burst::Verdict::kYes : burst_.judge(now);
  untimed_ = 0;
  if (verdict == Burst::Verdict::kNo) allow_untimed();

  if (std::exchange(counted_burst_, burst_.number()) != burst_.number()) flows_in_burst_ = 0;
  if (std::exchange(flow.burst, burst_.number()) != burst_.number()) {
    ++flows_in_burst_;
    flow.run = 0;
  }
  ++flow.run;
  if (in_session) return now + shared_.tuning.hold_in_session;
  if (verdict != Burst::Verdict::kYes) return kNotHeld;
  burst_.count(1);
  return flow.run > kAloneToEachPeer || is_routed ? now + shared_.tuning.hold : kNotHeld;
}

bool Worker::open_pack(Flow& flow, Room room, Clock::time_point due) {
  flow.pack = take_pack(flow.peer, std::max(room.bytes, room.reply_bytes), flow.last_pack_bytes);
  if (flow.pack == nullptr) return false;
  flow.pack->epoch = flow.set.epoch;
  flow.pack->due = due;
  list_as_dirty(flow);
  update_clearance(flow);
  if (due != kNotHeld) hold_until(flow, due);
  return true;
}

// If need be, it moves the pack to a larger buffer.
bool Worker::joins_open_pack(Flow& flow, Room room, const Request* request) {
  if (flow.pack == nullptr) return false;
  if (flow.pack->request != nullptr && !flow.pack->takes({}, request)) return false;
  if (flow.pack->takes(room, nullptr)) return true;
  const size_t needed = flow.pack->used() + std::max(room.bytes, room.reply_bytes);
  std::unique_ptr<Pack> larger = take_pack(flow.peer, needed, needed, flow.pack->capacity());
  if (larger == nullptr) return false;
  larger->take_over_from(*flow.pack);
  give_back(flow.peer, std::exchange(flow.pack, std::move(larger)));
  return true;
}

// Null if the pool, or the peer's share of it, is used up.
std::unique_ptr<Pack> Worker::take_pack(Peer& peer, size_t least, size_t wanted,
                                        size_t more_allowed) {
  const size_t share_left = shared_.tuning.pack_bytes_per_peer - peer.pack_bytes + more_allowed;
  // A stream to a slow peer waits for a buffer of its own size, rather than go on in small ones.
  if (share_left < wanted) return nullptr;
  std::unique_ptr<Pack> pack = packs_.take(least, wanted, share_left);
  if (pack != nullptr) peer.pack_bytes += pack->capacity();
  return pack;
}

void Worker::give_back(Peer& peer, std::unique_ptr<Pack> pack) {
  peer.pack_bytes -= pack->capacity();
  packs_.give_back(std::move(pack));
}

// The service thread sends what is held, if the program does not.
void Worker::hold_until(Flow& flow, Clock::time_point due) {
  if (!std::exchange(flow.listed_as_holding, true)) holding_.push_back(&flow);
  if (due < held_until_.load(std::memory_order_relaxed)) held_until_ = due;
  latest_hold_.store(flow.set.in_session ? shared_.tuning.hold_in_session : shared_.tuning.hold,
                     std::memory_order_relaxed);
  if (due < wakes_by_.load()) {
    wakes_by_ = due;
    shared_.service_wakeup.signal();
  }
}

// A pack that is not held leaves with its call's last record. If that one goes alone, it pushes the
// pack out ahead of it.
void Worker::finish_record(Flow& flow, const PackOptions& options) {
  if (options.more || (flow.pack->due != kNotHeld && options.request == nullptr)) return;
  close_pack(flow);
  advance(flow);
  if (burst_.is_timing_a_send()) burst_.sent(Clock::now());
}

bool Worker::chain(FlowSet& set, int pe, const Command& atomic) {
  const Lock lock(*this);
  note_sender();
  Flow& flow = flow_to(set, pe);
  if (is_full(flow)) {
    advance(flow);
    lacks_room_ = true;
    return false;
  }
  Clock::time_point due = flow.chained == 0 ? due_for(flow, false) : kNever;
  if (flow.pack != nullptr) due = std::min(due, flow.pack->due);  // It will head the chain.
  enqueue(flow, atomic);
  if (due != kNotHeld && ++flow.chained < kLongestChain) {
    if (due != kNever) hold_until(flow, due);
    update_clearance(flow);
    return true;
  }
  burst_.count(flow.chained);
  advance(flow);
  if (due != kNotHeld) poll_between_packs();
  if (burst_.is_timing_a_send()) burst_.sent(Clock::now());
  return true;
}

// The pack becomes an operation, at the end of the backlog.
void Worker::close_pack(Flow& flow) {
  if (flow.pack == nullptr) return;
  std::unique_ptr<Pack> pack = std::move(flow.pack);
  shared_.counters.packs.add_shared();
  shared_.counters.packed_records.add_shared(pack->record_count());
  shared_.counters.packed_bytes.add_shared(pack->used());
  shared_.counters.pack_room.add_shared(packs_.largest());
  burst_.count(pack->record_count() - 1);  // The first was counted when it opened the pack.
  flow.last_pack_bytes = pack->used();
  if (holding_.size() == 1 && holding_.front() == &flow && flow.chained == 0) held_until_ = kNever;
  ++flow.packs_under_way;
  Operation& operation = enqueue(flow, {Command::Kind::kPack});
  operation.request = pack->request;
  operation.pack = std::move(pack);
}

void Worker::retire_pack(Flow& flow, std::unique_ptr<Pack> pack) {
  --flow.packs_under_way;
  flow.set.routed_packs -= pack->is_routed ? 1 : 0;
  give_back(flow.peer, std::move(pack));
}

// Sends all chains, and the packs that are due by then.
void Worker::send_held(Clock::time_point due_by) {
  Clock::time_point earliest = kNever;
  std::erase_if(holding_, [&](Flow* flow) {
    if (flow->pack != nullptr && flow->pack->due <= due_by) close_pack(*flow);
    advance(*flow);
    if (flow->pack != nullptr) earliest = std::min(earliest, flow->pack->due);
    return !(flow->listed_as_holding = flow->pack != nullptr);
  });
  held_until_ = earliest;
}

void Worker::begin_session(FlowSet& set) {
  const Lock lock(*this);
  sessions_ += set.in_session.exchange(true) ? 0 : 1;
  untimed_ = 0;
}

void Worker::end_session(FlowSet& set) {
  // A context may be destroyed by another thread than the one that should have the bias.
  if (!set.in_session) return;
  const Lock lock(*this);
  sessions_ -= set.in_session.exchange(false) ? 1 : 0;
  end_burst();
}

// A thread that only waits must not break up another's burst.
void Worker::end_burst_of_this_thread() {
  if (sender_.load(std::memory_order_relaxed) == nullptr) {
    allow_untimed();
  } else if (holds_for_this_thread() && !lacks_room_) {
    end_burst();
  }
}

void Worker::end_burst() {
  if (!holding_.empty()) send_held(kNever);
  burst_.end();
  allow_untimed();
  sender_.store(nullptr, std::memory_order_relaxed);
}

}  // namespace pgas::net
