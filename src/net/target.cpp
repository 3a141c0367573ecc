// How a worker executes its peers' messages, in each sender's order. This may run inside the
// driver's poll, so replies are only queued here.
#include <algorithm>
#include <cstring>

#include "net/worker.hpp"

namespace pgas::net {
namespace {

using Bytes = std::span<const std::byte>;

// The program may be watching, and go on to read what landed before.
void land(std::byte* dest, Bytes payload) {
  std::atomic_thread_fence(std::memory_order_release);
  copy_once(dest, payload);
}

}  // namespace

void Worker::set_listener(NotifyListener listener) {
  const Lock lock = Lock::as_guest(*this);
  listener_ = std::move(listener);
}

void Worker::on_message(const Header& header, Bytes payload) noexcept try {
  if (shared_.error || shared_.halted) return;
  const bool is_ours = header.target == shared_.job.pe;
  const bool urgent = header.is_urgent() || !is_ours;
  if (urgent || !shared_.capabilities.selective_events) note_traffic();
  urgent_messages_ += urgent ? 1 : 0;
  if (!is_ours) return pass_on(header, payload);
  Peer& peer = peer_for(header.sender, ConnectionBudget::Claim::kNone);
  if (header.sequence != peer.executed) {
    peer.held.emplace(header.sequence, Peer::HeldMessage{header, {payload.begin(), payload.end()}});
    return list_as_stalled(peer);
  }
  execute(peer, header, payload);
  ++peer.executed;
} catch (const std::exception& error) {
  shared_.error.note(error.what(), {});
}

// Executes the held messages whose turn has come, and sends control messages. Returns whether
// anything moved.
bool Worker::advance(Peer& peer) try {
  bool moved = false;
  for (; peer.held.contains(peer.executed); moved = true) {
    const Peer::HeldMessage& next = peer.held.at(peer.executed);
    execute(peer, next.header, next.payload);
    peer.held.erase(peer.executed++);
  }
  left_work_ |= moved;  // A flow that has had its turn may have been waiting for one of those.
  if (!peer.retired_keys.empty()) moved |= drop_retired_keys(peer);
  for (; peer.is_reachable() && !peer.control.empty(); moved = true) {
    Peer::ControlMessage& next = peer.control.front();
    Fragment& fragment = new_fragment(peer, nullptr, Fragment::Role::kPlain);
    fragment.payload_storage = next.storage;
    const size_t bytes = std::min(next.payload.size(), shared_.capabilities.max_payload);
    if (next.sender != nullptr) {
      if (!transmit(fragment, next.header, next.payload)) break;
      note_passed_on(*next.sender);
    } else if (!send(fragment, next.header, next.payload.first(bytes))) {
      break;
    }
    next.payload = next.payload.subspan(bytes);
    if (next.payload.empty()) peer.control.pop_front();
  }
  return moved;
} catch (const Error& error) {
  shared_.error.note(error.what(), {});
  return false;
}

void Worker::execute(Peer& peer, const Header& header, Bytes payload) {
  using enum Header::Kind;
  const auto place = [&](size_t bytes) {
    return shared_.addresses.serve(peer.pe, header.where(), bytes);
  };
  switch (header.kind) {
    case kPut:
      land(place(payload.size()), payload);
      return reply(peer, header);
    case kCountedPut:
      land(place(payload.size()), payload);
      apply(AtomicOp::kAdd, shared_.addresses.local({Segment::kLibrary, header.first}),
            static_cast<uint32_t>(payload.size()));
      return reply(peer, header);
    case kNotify: {
      std::byte* word = place(sizeof header.first + payload.size());
      std::ranges::copy(payload, word + sizeof header.first);
      apply(AtomicOp::kSet, word, header.first);
      if (listener_) listener_(peer.pe, header.where());
      return;
    }
    case kGet:
      return reply(peer, header, 0, {place(header.first), header.first});
    case kGetExposed:
      return reply(peer, header, 0, {reinterpret_cast<std::byte*>(header.second), header.first});
    case kAtomic: {
      uint64_t old = 0;
      header.atomic().apply_to(place(header.word_bytes), &old);
      return reply(peer, header, old);
    }
    case kPack: {
      if (header.first == 0) {
        Pack::apply(shared_.addresses, peer.pe, payload, nullptr);
        return reply(peer, header);
      }
      // Not from the pool, which this PE's own packs may have used up while they wait for replies.
      // The sender's share of its pool bounds these.
      const auto results = std::make_shared_for_overwrite<std::byte[]>(header.first);
      Pack::apply(shared_.addresses, peer.pe, payload, results.get());
      return reply(peer, header, 0, {results.get(), header.first}, results);
    }
    case kFlush:
    case kWake:
      return reply(peer, header);
    case kReply:
      return take_reply(header, payload);
    case kKeyWanted:
      place(1);  // Refuses what is not there.
      return answer_key_request(peer, header.where());
    case kKey:
      return take_key(peer, header, payload);
    case kKeyGone:
      return retire_key(peer, header);
    case kKeyDropped:
      return reinterpret_cast<Request*>(header.first)->complete();
    case kRelayCredit:
      peer.relays_unpaid -= header.first;
      return;
  }
}

void Worker::take_reply(const Header& header, Bytes payload) {
  Fragment& asked = fragments_.at(header.reply_to);
  if (asked.operation->pack != nullptr) {
    asked.operation->pack->land(payload);
    return finish(asked);
  }
  if (payload.empty()) payload = bytes_of(header.first).first(asked.copy_to.size());
  std::ranges::copy(payload, asked.copy_to.begin());
  asked.copy_to = asked.copy_to.subspan(payload.size());
  if (asked.copy_to.empty()) finish(asked);
}

// Does nothing unless the sender has asked for a reply.
void Worker::reply(Peer& peer, const Header& asking, uint64_t word, Bytes payload,
                   std::shared_ptr<void> storage) {
  if (asking.reply_to == Header::kNoReply) return;
  Header header = Header::of(Header::Kind::kReply, {}, word);
  header.reply_to = asking.reply_to;
  send_control(peer, {header, payload, std::move(storage)});
}

void Worker::send_control(Peer& peer, Peer::ControlMessage message) {
  peer.control.push_back(std::move(message));
  list_as_stalled(peer);
}

}  // namespace pgas::net
