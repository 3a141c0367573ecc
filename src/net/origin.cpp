// How a worker carries out this PE's operations: by RDMA where the connection has it, and otherwise
// as messages that the target's CPU executes.
#include <algorithm>
#include <cstring>

#include "net/worker.hpp"

namespace pgas::net {
namespace {

using Kind = Command::Kind;
using Role = Fragment::Role;

// Adapters have no atomic load, so a fetch is CAS(x, x). An improbable x makes the write rare.
constexpr uint64_t kImprobable = 0x9E3779B97F4A7C15;

// A write pins its target, and a PE has a mailbox for each PE. So many take about 6 MiB.
constexpr int kMostPinnedMailboxes = 128;

// Adapters have only fetch-and-add and compare-and-swap.
bool takes_a_loop(AtomicOp op) {
  return op != AtomicOp::kAdd && op != AtomicOp::kCompareSwap && op != AtomicOp::kFetch;
}

uint64_t result_on(uint64_t value, const Atomic& operation) {
  operation.apply_to(&value, nullptr);
  return value;
}

void skip(Operation& transfer, size_t bytes) {
  transfer.remote = transfer.remote + bytes;
  transfer.local = transfer.local.subspan(bytes);
  if (transfer.exposed) transfer.exposed->address += bytes;
}

}  // namespace

bool Worker::issue(Operation& operation) {
  switch (operation.kind) {
    case Kind::kPut:
    case Kind::kGet:
      return issue_transfer(operation);
    case Kind::kAtomic:
      return issue_atomic(operation);
    case Kind::kNotify:
      return issue_notify(operation);
    case Kind::kPack:
      return issue_pack(operation);
    case Kind::kFlush:
      return issue_flush(operation);
    case Kind::kAck:
      break;
  }
  __builtin_unreachable();
}

bool Worker::issue_transfer(Operation& transfer) {
  const Flow& flow = transfer.flow;
  const bool has_rdma =
      flow.peer.has_rdma() && (!transfer.exposed || transfer.exposed->key != kNoKey);
  while (!transfer.local.empty()) {
    if (transfer.is_bulk && flow.peer.bulk_bytes >= shared_.tuning.window_bytes) return false;
    const size_t most = std::min(transfer.local.size(), shared_.tuning.fragment_bytes);
    // A short one follows the updates from before a fence as a message, rather than wait for them.
    const bool follows_updates = flow.updates_acked < transfer.updates_to_follow &&
                                 transfer.local.size() <= shared_.capabilities.max_payload;
    size_t bytes = 0;
    if (!has_rdma || follows_updates) {
      bytes = post_by_message(transfer, most);
    } else if (may_use_rdma(transfer)) {
      bytes = post_by_rdma(transfer, most);
    }
    if (bytes == 0) return false;
    skip(transfer, bytes);
  }
  return true;
}

// RDMA could pass the updates from before a fence, so it waits for a reply that follows them.
bool Worker::may_use_rdma(Operation& next) {
  Flow& flow = next.flow;
  if (flow.updates_acked >= next.updates_to_follow) return true;
  if (flow.updates_asked < next.updates_to_follow) ask(next, Header::of(Header::Kind::kFlush));
  return false;
}

// These two return how many bytes they have posted, which is 0 if they lack something.
size_t Worker::post_by_rdma(Operation& transfer, size_t most) {
  Peer& peer = transfer.flow.peer;
  Connection& connection = *peer.connection;
  const bool writing = transfer.kind != Kind::kGet;
  RemoteRegion* region = transfer.exposed ? nullptr : region_at(peer, transfer.remote);
  if ((region == nullptr && !transfer.exposed) || !peer.has_room(transfer.is_bulk)) {
    return 0;
  }
  const RemoteAddress remote =
      transfer.exposed ? *transfer.exposed
                       : RemoteAddress{region->address_of(transfer.remote), region->key.value};
  size_t bytes = std::min({most, connection.limits().max_transfer,
                           region != nullptr ? region->bytes_from(transfer.remote) : most});

  Fragment& fragment = new_fragment(peer, &transfer, Role::kPlain);
  if (region != nullptr) fragment.use(*region);
  std::optional<LocalBuffer> local;
  if (transfer.region != nullptr) {
    local = {transfer.local.first(bytes), &transfer.region->registration};
  } else if (shared_.capabilities.takes_unregistered) {
    local = {transfer.local.first(std::min(bytes, shared_.capabilities.max_payload))};
  } else if (writing && bytes <= connection.limits().inline_bytes) {
    local = {transfer.local.first(bytes)};
  } else if (BouncePool& pool = pool_for(fragment, bytes); pool.has_room(fragment.is_bulk)) {
    local = bounce(fragment, pool, std::min(bytes, shared_.tuning.bounce_bytes));
    const std::span part = transfer.local.first(local->bytes.size());
    if (writing) {
      std::ranges::copy(part, local->bytes.begin());
      fragment.operation = nullptr;  // So a blocking put returns a round trip sooner.
    } else {
      fragment.copy_to = part;
    }
  }
  if (!local) return account_for(fragment, Result::kRetry);
  bytes = local->bytes.size();
  fragment.bulk_bytes = transfer.is_bulk ? bytes : 0;
  if (!account_for(fragment, writing ? connection.write(*local, remote, fragment)
                                     : connection.read(*local, remote, fragment))) {
    return 0;
  }
  transfer.flow.unflushed_writes |= transfer.kind == Kind::kPut;
  return bytes;
}

size_t Worker::post_by_message(Operation& transfer, size_t most) {
  const std::span part = transfer.local.first(most);
  if (transfer.kind != Kind::kGet) {
    const std::span payload = part.first(std::min(most, shared_.capabilities.max_payload));
    const Header put =
        Header::of(transfer.counter_at ? Header::Kind::kCountedPut : Header::Kind::kPut,
                   transfer.remote, transfer.counter_at.value_or(0));
    return send_update(transfer, put, payload) ? payload.size() : 0;
  }
  const Header get =
      transfer.exposed ? Header::of(Header::Kind::kGetExposed, {}, most, transfer.exposed->address)
                       : Header::of(Header::Kind::kGet, transfer.remote, most);
  return ask(transfer, get, part) ? most : 0;
}

uint64_t& Worker::last_written(const Peer& peer, Location word) noexcept {
  return last_written_[(word.offset + 61 * static_cast<size_t>(peer.pe)) % last_written_.size()];
}

// Each size of word has one executor, as an adapter's atomics need not be atomic with a CPU's.
bool Worker::issue_atomic(Operation& atomic) {
  if (shared_.adapter_atomics && atomic.atomic.bytes == sizeof(uint64_t) &&
      !atomic.atomic.needs_cpu) {
    return post_adapter_atomic(atomic);
  }
  const Header header = Header::of(atomic.remote, atomic.atomic);
  if (atomic.local.empty()) return send_update(atomic, header, {});
  return ask_update(atomic, header, atomic.local, {});
}

// `word` is what a compare-and-swap expects to find. On a retry it is what the last one found.
bool Worker::post_adapter_atomic(Operation& atomic) {
  Flow& flow = atomic.flow;
  Peer& peer = flow.peer;
  if (!atomic.is_retry && !may_use_rdma(atomic)) return false;
  RemoteRegion* region = region_at(peer, atomic.remote);
  if (region == nullptr || !words_->has_room(atomic.is_bulk) || !peer.has_room(atomic.is_bulk)) {
    return false;
  }
  const AtomicOp op = atomic.atomic.op;
  if (!atomic.is_retry) {
    atomic.word = takes_a_loop(op)         ? last_written(peer, atomic.remote)
                  : op == AtomicOp::kFetch ? kImprobable
                                           : atomic.atomic.expected;
  }
  const uint64_t result = result_on(atomic.word, atomic.atomic);
  const Atomic primitive = op == AtomicOp::kAdd
                               ? atomic.atomic
                               : Atomic::of(AtomicOp::kCompareSwap, result, atomic.word);

  Fragment& fragment = new_fragment(peer, &atomic, Role::kAtomic);
  fragment.use(*region);
  const Result outcome =
      peer.connection->atomic(primitive, {region->address_of(atomic.remote), region->key.value},
                              bounce(fragment, *words_, sizeof(uint64_t)).value(), fragment);
  if (outcome != Result::kRetry) {
    if (takes_a_loop(op)) last_written(peer, atomic.remote) = result;
    left_work_ |= takes_a_loop(op) || atomic.is_signal;
    flow.adapter_atomics += atomic.is_retry ? 0 : 1;
    flow.atomic_loops += !atomic.is_retry && takes_a_loop(op) ? 1 : 0;
    adapter_atomics_ += atomic.is_retry ? 0 : 1;
  }
  return account_for(fragment, outcome);
}

void Worker::finish_adapter_atomic(Operation& atomic, uint64_t old) {
  Flow& flow = atomic.flow;
  // A loop that would change nothing is as good as done.
  if (takes_a_loop(atomic.atomic.op) && old != atomic.word &&
      result_on(old, atomic.atomic) != old) {
    atomic.word = old;
    atomic.is_retry = true;
    ++atomic.pending;
    flow.retries.push(atomic);
    return list_as_stalled(flow);
  }
  if (!atomic.local.empty()) std::memcpy(atomic.local.data(), &old, sizeof old);
  --flow.adapter_atomics;
  flow.atomic_loops -= takes_a_loop(atomic.atomic.op) ? 1 : 0;
  --adapter_atomics_;
  if (atomic.is_signal) wake_target(flow.peer);
}

// An adapter's atomic raises no event at its target.
void Worker::wake_target(Peer& peer) {
  if (WakeWord* neighbour = shared_.addresses.wake_word(peer.pe)) return neighbour->wake();
  if (peer.control.empty()) send_control(peer, {Header::of(Header::Kind::kWake)});
}

// The bytes of an RDMA write may land in any order. So the word always goes in a message, and the
// target's CPU stores it. A rest that is too long for that message goes ahead of it.
bool Worker::issue_notify(Operation& notify) {
  const bool by_rdma = notify.flow.peer.has_rdma() && shared_.capabilities.ordered_writes &&
                       shared_.job.n_pes <= kMostPinnedMailboxes;
  // `remote` is where the rest goes on, and `notify_at` where the word goes.
  while (notify.local.size() > shared_.capabilities.max_payload ||
         (!notify.local.empty() && notify.remote.offset != notify.notify_at + sizeof(uint64_t))) {
    const size_t most = notify.local.size();
    const size_t bytes = by_rdma ? post_by_rdma(notify, most) : post_by_message(notify, most);
    if (bytes == 0) return false;
    skip(notify, bytes);
  }
  const Location dest{notify.remote.segment, notify.notify_at};
  return send_update(notify, Header::of(Header::Kind::kNotify, dest, notify.word), notify.local);
}

// Where there is RDMA a reply lets the flow return to it, and a fence needs to know when a routed
// pack is done.
bool Worker::issue_pack(Operation& operation) {
  Flow& flow = operation.flow;
  const Pack& pack = *operation.pack;
  const Header header = Header::of(Header::Kind::kPack, {}, pack.reply_bytes());
  const bool asks = pack.reply_bytes() > 0 || pack.is_routed || flow.peer.has_rdma();
  if (asks ? !ask_update(operation, header, {}, pack.records())
           : !send_update(operation, header, pack.records())) {
    return false;
  }
  // Its later records have passed the fence, and so what follows must wait for its earlier ones.
  if (pack.epoch != operation.epoch) flow.updates_before_fence = flow.updates_sent;
  return true;
}

bool Worker::issue_flush(Operation& flush) {
  Flow& flow = flush.flow;
  if (flow.unflushed_writes && !post_write_flush(flush)) return false;
  // A reply that is on its way says as much as a new one would. But operations that have passed
  // this flush are not among those that it waits for.
  const uint64_t known =
      flush.is_bulk ? flow.updates_acked : std::max(flow.updates_acked, flow.updates_covered);
  if ((flush.needs_reply || known < flow.updates_sent) &&
      !ask(flush, Header::of(Header::Kind::kFlush))) {
    return false;
  }
  flow.last_flush_was_for_one = flow.updates_sent == flow.updates_at_last_flush + 1;
  flow.updates_at_last_flush = flow.updates_sent;
  return true;
}

bool Worker::post_write_flush(Operation& waiting) {
  Flow& flow = waiting.flow;
  Fragment& fragment = new_fragment(flow.peer, &waiting, Role::kWriteFlush);
  const Result result = flow.peer.connection->flush(fragment);
  if (result != Result::kRetry) {
    flow.unflushed_writes = false;
    ++flow.write_flushes;
  }
  return account_for(fragment, result);
}

// An update has no reply as a rule. But a program that has just followed one update with a quiet
// tends to do so again, and asking at once then saves a message. A reply also lets a flow that has
// RDMA return to it after a fence.
bool Worker::send_update(Operation& update, Header header, std::span<const std::byte> payload) {
  Flow& flow = update.flow;
  Peer& peer = flow.peer;
  const bool expects_quiet =
      flow.last_flush_was_for_one && flow.updates_sent == flow.updates_at_last_flush;
  const bool holds_up_rdma =
      update.kind == Kind::kPut && peer.has_rdma() && flow.updates_asked < update.updates_to_follow;
  Fragment* reply = nullptr;
  if (!update.awaited && !update.is_bulk && (expects_quiet || holds_up_rdma)) {
    reply = &new_fragment(peer, nullptr, Role::kReply);
    header.reply_to = reply->number;
  }
  Fragment& message = new_fragment(peer, &update, Role::kPlain);
  message.bulk_bytes = update.is_bulk ? payload.size() : 0;
  if (!send(message, header, payload)) {
    if (reply != nullptr) release(*reply);
    return false;
  }
  if (!update.awaited) ++flow.updates_sent;
  if (reply == nullptr) return true;
  // A blocking put must not wait for the reply, but every flush after the put must.
  const auto ack = flow.flushable.emplace(update.position, Command{Kind::kAck}, flow);
  ack->position = ack;
  reply->operation = &*ack;
  reply->acks = flow.updates_asked = flow.updates_covered = flow.updates_sent;
  return true;
}

// For an update that its own reply acknowledges.
bool Worker::ask_update(Operation& update, Header header, std::span<std::byte> dest,
                        std::span<const std::byte> payload) {
  ++update.flow.updates_sent;
  if (ask(update, header, dest, payload)) return true;
  --update.flow.updates_sent;
  return false;
}

// Sends a message whose reply fills `dest`.
bool Worker::ask(Operation& asking, Header header, std::span<std::byte> dest,
                 std::span<const std::byte> payload) {
  Flow& flow = asking.flow;
  Fragment& reply = new_fragment(flow.peer, &asking, Role::kReply);
  header.reply_to = reply.number;
  if (!send(new_fragment(flow.peer, payload.empty() ? nullptr : &asking, Role::kPlain), header,
            payload)) {
    release(reply);
    return false;
  }
  reply.copy_to = dest;
  reply.acks = flow.updates_sent;
  reply.bulk_bytes = asking.is_bulk ? dest.size() : 0;
  flow.peer.bulk_bytes += reply.bulk_bytes;
  ++asking.pending;
  flow.updates_asked = flow.updates_sent;
  if (!asking.awaited) flow.updates_covered = flow.updates_sent;
  return true;
}

}  // namespace pgas::net
