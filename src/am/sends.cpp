// The engine's sends, receives and requests.
#include "am/messenger.hpp"
#include "core/error.hpp"

namespace pgas::am {
namespace {

// It fits the smallest ring, so a low eager limit need not slow down barriers and agreements.
constexpr size_t kAlwaysEagerStep = 256;

SendDescriptor with_rts(SendDescriptor message, const ReadyToSend& rts) {
  message.kind = message.kind == Kind::kActive ? Kind::kActiveRts : Kind::kTaggedRts;
  message.body = std::as_bytes(std::span(&rts, 1));
  return message;
}

bool is_held(const Channel& channel, const Peer& to, const SendDescriptor& message) {
  return message.kind == Kind::kActive && (to.send_ring.pressure() & channel.hold) != 0 &&
         !Callback::running();
}

}  // namespace

bool Messenger::needs_rendezvous(const Peer& to, const SendDescriptor& message) const noexcept {
  return message.body.size() > state_.layout.eager_limit ||
         (message.kind == Kind::kTagged && (to.send_ring.pressure() & kUseRendezvous) != 0);
}

// The one place where a message is accepted, but for the fast path. Without a request nobody
// will wait for it, so a payload that must be lent is copied.
pgas_status Messenger::accept(Channel& channel, Peer& to, const SendDescriptor& message,
                              Request* request, bool waits) {
  if (needs_rendezvous(to, message)) {
    const std::optional<ReadyToSend> rts =
        request != nullptr ? rendezvous_sender_.offer(to, message, *request, waits)
                           : rendezvous_sender_.offer_copy(to, message, channel.backlog);
    if (!rts) return PGAS_ERR_MEMORY;
    peer_table_.send(to, with_rts(message, *rts), SendRing::FlushMode::kNow);
  } else {
    send_eagerly(to, message, channel.flush_mode, request);
    if (channel.flush_mode == SendRing::FlushMode::kBatch) gate_.owe_poll();
  }
  count_sent(channel, message.kind);
  if (&channel != &own_channel()) peer_table_.count(to);
  return PGAS_OK;
}

void Messenger::send_eagerly(Peer& to, const SendDescriptor& message,
                             SendRing::FlushMode flush_mode, Request* request) {
  const SendRing::Ticket ticket = peer_table_.send(to, message, flush_mode);
  if (request != nullptr) {
    ticket == 0 ? request->complete_unshared() : to.send_ring.finish_when_posted(ticket, *request);
  }
}

bool Messenger::refuses(const Channel& channel, Peer& to, const SendDescriptor& message) {
  if (is_held(channel, to, message)) {
    state_.counters.backlog_waits.add();
    return true;
  }
  to.send_ring.pump();
  if (to.send_ring.takes_at_once(needs_rendezvous(to, message) ? with_rts(message, {}).size()
                                                               : message.size())) {
    return false;
  }
  state_.counters.credit_waits.add();
  return true;
}

pgas_status Messenger::send(Channel& channel, int rank, const SendDescriptor& message,
                            BlockingMode blocking) {
  std::unique_lock lock(gate_);
  Peer& to = peer_table_.peer(channel.members.pe(rank));
  if (blocking == BlockingMode::kRefuse && refuses(channel, to, message)) {
    lock.unlock();
    // A program that only ever tries again must still let its peers' messages in.
    if (!waiter().poll()) waiter().give_way();
    return PGAS_AGAIN;
  }
  if (blocking != BlockingMode::kWait) return accept(channel, to, message, nullptr);

  if (is_held(channel, to, message)) {
    state_.counters.backlog_waits.add();
    lock.unlock();
    waiter().until([&] { return !is_held(channel, to, message); });
    lock.lock();
  }
  Request request(1);
  const pgas_status status = accept(channel, to, message, &request, /*waits=*/true);
  lock.unlock();
  if (status == PGAS_OK && !request.done()) waiter().until([&] { return request.done(); });
  return status;
}

pgas_status Messenger::start_send(Channel& channel, int rank, const SendDescriptor& message,
                                  Request& request) {
  const std::lock_guard lock(gate_);
  return accept(channel, peer_table_.peer(channel.members.pe(rank)), message, &request);
}

// A step that cannot pile up at its receiver need not heed the back-pressure there.
void Messenger::send_step(int pe, uint64_t tag, Bytes bytes, bool may_run_ahead, Request& request) {
  Channel& channel = own_channel();
  const SendDescriptor message{Kind::kTagged, channel.number, tag, {}, bytes};
  const std::lock_guard lock(gate_);
  Peer& to = peer_table_.peer(pe);
  if (!may_run_ahead && bytes.size() <= std::max(state_.layout.eager_limit, kAlwaysEagerStep)) {
    return send_eagerly(to, message, SendRing::FlushMode::kNow, &request);
  }
  if (accept(channel, to, message, &request) != PGAS_OK) {
    throw Error(
        "a collective cannot go on, as {} large messages of this PE's have yet to be received",
        Layout::kFinSlots);
  }
}

void Messenger::start_receive(Channel& channel, const Pattern& pattern, std::span<std::byte> room,
                              Request& request) {
  const std::lock_guard lock(gate_);
  channel.matcher.receive(pattern, room, request);
}

std::optional<pgas_receipt> Messenger::probe(Channel& channel, const Pattern& pattern) {
  std::optional<pgas_receipt> receipt;
  waiter().test([&] {
    const std::lock_guard lock(gate_);
    receipt = channel.matcher.probe(pattern);
    return receipt.has_value();
  });
  return receipt;
}

bool Messenger::cancel(Request& request) {
  const std::lock_guard lock(gate_);
  if (!request.posting) return false;
  channels_[static_cast<size_t>(request.posting->channel)]->matcher.withdraw(request);
  return true;
}

}  // namespace pgas::am
