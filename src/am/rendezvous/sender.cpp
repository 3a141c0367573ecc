#include "am/rendezvous/sender.hpp"

#include <algorithm>

namespace pgas::am {
namespace {

constexpr size_t kWorthHelping = 4 * CopyRing::kHeadStart;

}  // namespace

std::optional<ReadyToSend> RendezvousSender::offer(Peer& to, const SendDescriptor& message,
                                                   Request& request, bool waits) {
  return record(to, {.channel = message.channel, .payload = message.body, .request = &request},
                waits);
}

std::optional<ReadyToSend> RendezvousSender::offer_copy(Peer& to, const SendDescriptor& message,
                                                        size_t& backlog) {
  std::unique_ptr<std::byte[]> copy(new (std::nothrow) std::byte[message.body.size()]);
  if (!copy) return std::nullopt;
  const Bytes copied(copy.get(), std::ranges::copy(message.body, copy.get()).out);
  return record(to, {.channel = message.channel,
                     .payload = copied,
                     .copy = std::move(copy),
                     .backlog = &backlog});
}

std::optional<ReadyToSend> RendezvousSender::record(Peer& to, Offer offered, bool waits) {
  if (free_slots_.empty()) {
    if (by_slot_.size() == Layout::kFinSlots) return std::nullopt;
    free_slots_.push_back(static_cast<uint32_t>(by_slot_.size()));
    by_slot_.emplace_back();
  }
  if (offered.backlog != nullptr) *offered.backlog += offered.payload.size();
  const uint32_t fin_slot = free_slots_.back();
  free_slots_.pop_back();

  // Constants are not treated as symmetric: those that hold addresses differ between PEs.
  const Bytes payload = offered.payload;
  const auto where = state_.router.addresses().find_reachable(payload.data(), payload.size());
  if (!where && !payload.empty() && !state_.router.on_this_node(to.pe)) {
    offered.exposure = state_.router.expose(payload);
  }
  if (!where && state_.router.on_this_node(to.pe)) state_.let_neighbours_read();
  // With no core of its own, the sender would only copy in the receiver's place.
  const bool helps = waits && !where && !helped_slot_ && payload.size() >= kWorthHelping &&
                     state_.router.on_this_node(to.pe) && to.pe != state_.router.pe() &&
                     !state_.router.waiter().oversubscribed();
  if (helps) {
    helped_slot_ = fin_slot;
    copy_ring().begin();
  }
  const ReadyToSend rts{.bytes = payload.size(),
                        .address = reinterpret_cast<uintptr_t>(payload.data()),
                        .where = where.value_or(Location{}),
                        .symmetric = where.has_value(),
                        .exposed = offered.exposure.has_value(),
                        .in_one_read = offered.channel == coll::Teams::kWorldSlot &&
                                       !state_.router.on_this_node(to.pe),
                        .helped = helps,
                        .fin_slot = fin_slot,
                        .key = offered.exposure ? offered.exposure->key : 0};
  Target& target = targets_[to.pe];
  target.peer = &to;
  ++target.offers;
  ++offers_on_channel_[offered.channel];
  by_slot_[fin_slot] = std::move(offered);
  peer_table_.alert_flusher();  // The receiver may ask for pieces.
  return rts;
}

bool RendezvousSender::serve_targets() {
  bool moved = helped_slot_ && copy_ring().fill(by_slot_[*helped_slot_].payload);
  for (auto entry = targets_.begin(); entry != targets_.end();) {
    Target& target = entry->second;
    moved |= read_replies(target);
    moved |= send_pieces(target);
    entry = target.offers == 0 ? targets_.erase(entry) : std::next(entry);
  }
  return moved;
}

bool RendezvousSender::read_replies(Target& target) {
  const auto link_at = [&](Location where) {
    return ReplyLink::of(load_acquire(state_.own<uint64_t>(where)));
  };
  const ReplyLink newest = link_at(state_.layout.replies(target.peer->pe));
  uint64_t& read = target.peer->replies_read;
  if (read == newest.count) return false;
  std::list<Stream> wanted;
  for (uint32_t reply = newest.reply; read != newest.count; ++read) {
    const ReplyLink link = link_at(state_.layout.reply(reply));
    const uint32_t fin_slot = reply / 2;
    if (reply == reply_number(fin_slot, ReplyKind::kFin)) {
      close(fin_slot);
      --target.offers;
    } else {
      wanted.push_front({fin_slot, by_slot_[fin_slot].payload.first(link.count)});
    }
    reply = link.reply;
  }
  target.streams.splice(target.streams.end(), wanted);
  return true;
}

// A piece is sent only if the ring has room, as queueing pieces would copy the whole payload.
bool RendezvousSender::send_pieces(Target& target) {
  const size_t most =
      std::min(state_.layout.fragment_bytes, state_.layout.quarter_ring() - sizeof(Head));
  bool moved = false;
  while (!target.streams.empty()) {
    Stream& stream = target.streams.front();
    const Bytes piece = stream.rest.first(std::min(most, stream.rest.size()));
    const SendDescriptor message{Kind::kPiece, 0, stream.fin_slot, {}, piece};
    if (!target.peer->send_ring.takes_at_once(message.size())) break;
    peer_table_.send(*target.peer, message, SendRing::FlushMode::kNow);
    stream.rest = stream.rest.subspan(piece.size());
    if (stream.rest.empty()) target.streams.pop_front();
    moved = true;
  }
  return moved;
}

void RendezvousSender::close(uint32_t fin_slot) {
  Offer offered = std::move(by_slot_[fin_slot]);
  offered.exposure.reset();
  if (helped_slot_ == fin_slot) helped_slot_.reset();
  free_slots_.push_back(fin_slot);
  --offers_on_channel_[offered.channel];
  if (offered.backlog != nullptr) *offered.backlog -= offered.payload.size();
  if (offered.request != nullptr) offered.request->complete();
}

}  // namespace pgas::am
