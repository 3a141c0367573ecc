// How peers get the keys of each other's regions, and give them up.
#include "net/worker.hpp"

namespace pgas::net {

// ---- For the PE that uses a key ----

// Null until the peer has sent the key.
RemoteRegion* Worker::region_at(Peer& peer, Location where) {
  RemoteRegion* region = peer.regions.find(where);
  if (region == nullptr && !peer.key_wanted) {
    peer.key_wanted = send(new_fragment(peer, nullptr, Fragment::Role::kPlain),
                           Header::of(Header::Kind::kKeyWanted, where), {});
  }
  return region;
}

void Worker::take_key(Peer& peer, const Header& header, std::span<const std::byte> packed_key) {
  peer.regions.add(
      {{header.where(), header.first, header.second}, peer.connection->unpack_key(packed_key)});
  peer.key_wanted = false;
}

void Worker::retire_key(Peer& peer, const Header& recall) {
  peer.retired_keys.push_back({peer.regions.extract(recall.where()), recall.first});
  list_as_stalled(peer);
}

// The owner may have put a smaller region in the old one's place, so operations can be under way.
// Writes need a flush, as they complete before they land.
bool Worker::drop_retired_keys(Peer& peer) {
  const size_t dropped = peer.retired_keys.remove_if([&](Peer::RetiredKey& retired) {
    RemoteRegion& region = retired.entry.mapped();
    if (region.users > 0) return false;
    if (retired.receipt == 0) return true;
    if (!retired.is_flushed) {
      Fragment& flush = new_fragment(peer, nullptr, Fragment::Role::kPlain);
      flush.use(region);
      retired.is_flushed = account_for(flush, peer.connection->flush(flush));
      if (!retired.is_flushed || region.users > 0) return false;
    }
    send_control(peer, {Header::of(Header::Kind::kKeyDropped, {}, retired.receipt)});
    return true;
  });
  return dropped > 0;
}

// ---- For its owner ----

// Registering is slow, and so is left to the service thread.
void Worker::answer_key_request(Peer& peer, Location where) {
  LocalRegions::Pointer region = shared_.regions.find(where);
  if (region == nullptr) {
    if (!LocalRegions::is_registered_on_use(where.segment)) {
      throw Error("PE {} has accessed memory of this PE that is freed or unregistered", peer.pe);
    }
    keys_wanted_.emplace_back(&peer, where);
    return wake_service_for_slow_work();
  }
  // A recall of the region takes the lock after this, and so finds the peer.
  key_holders_[region.get()].push_back(&peer);
  // The message has a copy of the key, so that it does not keep the memory registered.
  const auto key = std::make_shared<std::vector<std::byte>>(region->registration.packed_key);
  send_control(peer, {Header::of(Header::Kind::kKey, region->start, region->bytes, region->address),
                      *key, key});
}

void Worker::recall_key(const LocalRegion& region, Request* dropped) {
  const Lock lock(*this);
  const auto holders = key_holders_.extract(&region);
  if (!holders || shared_.halted) return;
  for (Peer* peer : holders.mapped()) {
    if (dropped != nullptr) dropped->expect();
    send_control(*peer, {Header::of(Header::Kind::kKeyGone, region.start,
                                    reinterpret_cast<uintptr_t>(dropped))});
    advance(*peer);
  }
}

}  // namespace pgas::net
