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

template <class Word>
void apply_as(AtomicOp op, std::byte* target, Bytes operand) {
  Word word = 0;
  std::memcpy(&word, operand.data(), sizeof word);
  apply(op, target, word);
}

void apply_pack(const AddressMap& addresses, int sender, Bytes pack) {
  Pack::unpack(pack, [&](const Update& update) {
    std::byte* place = addresses.serve(sender, update.where, update.bytes.size());
    if (!update.op) return land(place, update.bytes);
    __builtin_prefetch(place, 1);
    update.bytes.size() == sizeof(uint32_t) ? apply_as<uint32_t>(*update.op, place, update.bytes)
                                            : apply_as<uint64_t>(*update.op, place, update.bytes);
  });
}

}  // namespace

void Worker::set_listener(NotifyListener listener) {
  const Lock lock = Lock::as_guest(*this);
  listener_ = std::move(listener);
}

void Worker::on_message(const Header& header, Bytes payload) noexcept try {
  if (shared_.error || shared_.halted) return;
  Peer& peer = peer_for(header.sender);
  if (header.sequence != peer.executed) {
    peer.held.emplace(header.sequence, Peer::HeldMessage{header, {payload.begin(), payload.end()}});
    return list_as_stalled(peer);
  }
  execute(peer, header, payload);
  ++peer.executed;
} catch (const std::exception& error) {
  shared_.error.note(error.what(), {});
}

void Worker::on_rendezvous(const Header& header, void* handle, size_t bytes) noexcept {
  Peer& peer = peer_for(header.sender);
  peer.held.emplace(header.sequence, Peer::HeldMessage{header, {}, handle, bytes});
  list_as_stalled(peer);
}

// Executes the held messages whose turn has come, and sends control messages. Returns whether
// anything moved.
bool Worker::advance(Peer& peer) try {
  bool moved = false;
  for (; !peer.receiving && peer.held.contains(peer.executed); moved = true) {
    const Peer::HeldMessage& next = peer.held.at(peer.executed);
    if (next.rendezvous != nullptr) {
      receive_payload(peer, next);
    } else {
      execute(peer, next.header, next.payload);
      peer.held.erase(peer.executed++);
    }
  }
  left_work_ |= moved;  // A flow that has had its turn may have been waiting for one of those.
  for (; peer.connection != nullptr && !peer.control.empty(); moved = true) {
    Peer::ControlMessage& next = peer.control.front();
    Fragment& fragment = new_fragment(peer, nullptr, Fragment::Role::kPlain);
    fragment.keeps = next.packed_key;
    const size_t bytes = payload_bytes(peer, next.payload.size());
    if (!send(fragment, next.header, next.payload.first(bytes))) break;
    next.payload = next.payload.subspan(bytes);
    if (next.payload.empty()) peer.control.pop_front();
  }
  return moved;
} catch (const Error& error) {
  shared_.error.note(error.what(), {});
  return false;
}

// Straight into its place. Later messages wait until it is there.
void Worker::receive_payload(Peer& peer, const Peer::HeldMessage& message) {
  const size_t bytes = message.rendezvous_bytes;
  std::byte* place = message.header.kind == Header::Kind::kReply
                         ? fragments_.at(message.header.reply_to).copy_to.data()
                         : shared_.addresses.serve(peer.pe, message.header.where(), bytes);
  peer.receiving = true;
  Fragment& fragment = new_fragment(peer, nullptr, Fragment::Role::kRendezvous);
  account_for(fragment, driver_->receive(message.rendezvous, {place, bytes}, fragment));
}

void Worker::finish_rendezvous(Peer& peer) {
  const Header header = peer.held.extract(peer.executed++).mapped().header;
  peer.receiving = false;
  header.kind == Header::Kind::kReply ? finish(fragments_[header.reply_to]) : reply(peer, header);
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
    case kPack:
      apply_pack(shared_.addresses, peer.pe, payload);
      return reply(peer, header);
    case kFlush:
      return reply(peer, header);
    case kReply: {
      Fragment& asked = fragments_.at(header.reply_to);
      if (payload.empty()) payload = bytes_of(header.first).first(asked.copy_to.size());
      std::ranges::copy(payload, asked.copy_to.begin());
      asked.copy_to = asked.copy_to.subspan(payload.size());
      return asked.copy_to.empty() ? finish(asked) : void();
    }
    case kKeyWanted:
      place(1);  // Refuses what is not there.
      keys_wanted_.emplace_back(&peer, header.where());
      return wake_service_for_slow_work();
    case kKey:
      peer.regions.add(
          {{header.where(), header.first, header.second}, peer.connection->unpack_key(payload)});
      peer.key_wanted = false;
      return;
    case kKeyGone:
      return peer.regions.remove(header.where());
  }
}

// Does nothing unless the sender has asked for a reply.
void Worker::reply(Peer& peer, const Header& asking, uint64_t word, Bytes payload) {
  if (asking.reply_to == Header::kNoReply) return;
  Header header = Header::of(Header::Kind::kReply, {}, word);
  header.reply_to = asking.reply_to;
  send_control(peer, {header, payload});
}

void Worker::send_control(Peer& peer, Peer::ControlMessage message) {
  peer.control.push_back(std::move(message));
  list_as_stalled(peer);
}

// The message has a copy of the key, so that it does not keep the memory registered.
void Worker::give_key(Peer& peer, const LocalRegion& region) {
  if (region.withdrawn) throw Error("a buffer was unregistered while PE {} was using it", peer.pe);
  key_holders_[&region].push_back(&peer);
  const auto key = std::make_shared<std::vector<std::byte>>(region.registration.packed_key);
  send_control(peer, {Header::of(Header::Kind::kKey, region.start, region.bytes, region.address),
                      *key, key});
}

void Worker::recall_key(const LocalRegion& region) {
  const Lock lock(*this);
  const auto holders = key_holders_.extract(&region);
  if (!holders || shared_.halted) return;
  for (Peer* peer : holders.mapped()) {
    send_control(*peer, {Header::of(Header::Kind::kKeyGone, region.start)});
    advance(*peer);
  }
}

}  // namespace pgas::net
