// How a worker reaches each peer: by a connection to it, or else by way of a gateway on its node,
// which relays messages. Messages are numbered from end to end, so a peer may get its connection at
// any moment and nothing is reordered.
#include <algorithm>

#include "net/worker.hpp"

namespace pgas::net {

using Claim = ConnectionBudget::Claim;

Peer& Worker::peer_for(int pe, Claim claim) {
  const auto [entry, added] = peers_.try_emplace(pe, pe, pool_);
  Peer& peer = entry->second;
  if (!try_connect(peer, claim) && added) relay(peer);
  return peer;
}

// Returns whether the peer has a connection, or is to get one.
bool Worker::try_connect(Peer& peer, Claim claim) {
  if (peer.is_in_budget) return true;
  if (peer.refusals > 0 && claim != Claim::kStrong) return false;
  if (!budget_.try_take(peer.pe, claim)) return false;
  peer.is_in_budget = true;
  shared_.resolver.add([this, pe = peer.pe] { look_up(pe); });
  return true;
}

// On the resolver's thread, with no lock held.
void Worker::look_up(int pe) noexcept try {
  Address address;
  if (shared_.error || shared_.halted ||
      !shared_.gate.pass([&] { address = shared_.address_of(pe); })) {
    return;
  }
  const Lock lock = Lock::as_guest(*this);
  unconnected_.emplace_back(pe, std::move(address));
  wake_service_for_slow_work();
} catch (const std::exception& error) {
  on_peer_error(error.what());  // The peer may have finished the job and left meanwhile.
}

void Worker::relay(Peer& peer) {
  peer.next_hop = &peer_for(budget_.gateway_to(peer.pe), Claim::kNone);
}

void Worker::count_relayed(Peer& peer, size_t bytes) {
  peer.relayed_bytes += sizeof(Header) + bytes;
  if (peer.relayed_bytes >> peer.refusals < shared_.tuning.connect_after_bytes) return;
  peer.relayed_bytes = 0;
  try_connect(peer, Claim::kStrong);
}

bool Worker::admits(int pe) {
  const Lock lock = Lock::as_guest(*this);
  const auto [entry, added] = peers_.try_emplace(pe, pe, pool_);
  Peer& peer = entry->second;
  peer.is_in_budget = peer.is_in_budget || budget_.try_take(pe, Claim::kStrong);
  if (!peer.is_in_budget && added) relay(peer);
  return peer.is_in_budget;
}

void Worker::on_refused(int pe) {
  const Lock lock = Lock::as_guest(*this);
  Peer& peer = peers_.at(pe);
  peer.is_in_budget = false;
  ++peer.refusals;
  budget_.give_back(pe);
  relay(peer);
  progress();
}

void Worker::on_connected(int pe, const std::function<Connection&()>& make) {
  const Lock lock = Lock::as_guest(*this);
  if (shared_.halted) return;
  // A peer may connect to this PE before this PE has anything for it.
  Peer& peer = peers_.try_emplace(pe, pe, pool_).first->second;
  peer.connection = &make();
  peer.next_hop = &peer;
  peer.is_in_budget = true;
  if (pe != shared_.job.pe) shared_.counters.connections.add();
  watch_host_of(peer);
  progress();
}

// One worker probes each other node, however many connections lead there.
void Worker::watch_host_of(Peer& peer) {
  const int node = shared_.placement.node_of(peer.pe);
  if (node != shared_.placement.node_of(shared_.job.pe) &&
      shared_.watchers.try_emplace(node, this).first->second == this) {
    watched_nodes_[node].push_back(peer.connection);
  }
}

// A node's connections take turns, so that each is probed in the end.
void Worker::probe_hosts() {
  ++heartbeats_;
  for (const auto& [node, connections] : watched_nodes_) {
    connections[heartbeats_ % connections.size()]->probe();
  }
}

// For a gateway. The sender's window bounds what waits here.
void Worker::pass_on(const Header& header, std::span<const std::byte> payload) {
  const auto copy = copy_of(payload);
  send_control(
      peer_for(header.target, Claim::kNone),
      {header, {copy.get(), payload.size()}, copy, &peer_for(header.sender, Claim::kNone)});
}

void Worker::note_passed_on(Peer& sender) {
  shared_.counters.relayed.add_shared();
  if (2 * ++sender.credit_owed < shared_.tuning.relay_window) return;
  send_control(sender,
               {Header::of(Header::Kind::kRelayCredit, {}, std::exchange(sender.credit_owed, 0))});
}

}  // namespace pgas::net
