// The life of a fragment: what it holds while the driver or the peer has it, and what its end does.
#include <algorithm>
#include <cstring>

#include "net/worker.hpp"

namespace pgas::net {

using Role = Fragment::Role;

Fragment& Worker::new_fragment(Peer& peer, Operation* operation, Role role) {
  if (free_fragments_.empty()) {
    free_fragments_.push_back(&fragments_.emplace_back());
    fragments_.back().number = static_cast<uint32_t>(fragments_.size() - 1);
  }
  Fragment& fragment = *free_fragments_.back();
  free_fragments_.pop_back();
  fragment.role = role;
  fragment.is_bulk = operation != nullptr && operation->is_bulk;
  fragment.peer = &peer;
  fragment.hop = peer.next_hop;
  fragment.pe = peer.next_hop->pe;
  fragment.operation = operation;
  fragment.bulk_bytes = 0;
  fragment.copy_to = {};
  return fragment;
}

void Worker::release(Fragment& fragment) {
  if (fragment.pool != nullptr) {
    std::exchange(fragment.pool, nullptr)->give_back(fragment.is_bulk, fragment.bounce);
  }
  if (std::exchange(fragment.is_bounced_message, false)) --fragment.hop->bounced_messages;
  if (fragment.region != nullptr) --std::exchange(fragment.region, nullptr)->users;
  fragment.payload_storage.reset();
  free_fragments_.push_back(&fragment);
}

BouncePool& Worker::pool_for(const Fragment& fragment, size_t bytes) noexcept {
  const bool is_small =
      bytes <= shared_.tuning.small_bounce_bytes && small_bounces_->has_room(fragment.is_bulk);
  return is_small ? *small_bounces_ : *bounces_;
}

// Empty if the pool has no buffer for it.
std::optional<LocalBuffer> Worker::bounce(Fragment& fragment, BouncePool& pool, size_t bytes,
                                          size_t headroom) {
  if (!pool.has_room(fragment.is_bulk)) return std::nullopt;
  fragment.pool = &pool;
  fragment.bounce = pool.take(fragment.is_bulk);
  return LocalBuffer{{fragment.bounce + headroom, bytes}, &pool.region()};
}

// Follows each call of the driver. Returns whether that has accepted the fragment.
bool Worker::account_for(Fragment& fragment, Result result) {
  if (result == Result::kRetry) {
    release(fragment);
    return false;
  }
  ++accepted_;
  if (fragment.operation != nullptr) ++fragment.operation->pending;
  fragment.peer->bulk_bytes += fragment.bulk_bytes;
  if (result == Result::kDone) {
    finish(fragment);
  } else {
    fragment.hop->posted.take(fragment.is_bulk);
    ++posted_;
    left_work_ |= shared_.capabilities.needs_polling;
  }
  return true;
}

// For this PE's own messages.
bool Worker::send(Fragment& fragment, Header header, std::span<const std::byte> payload) {
  Peer& peer = *fragment.peer;
  Peer& hop = *fragment.hop;
  const bool is_relayed = &hop != &peer;
  if (is_relayed && hop.relays_unpaid >= shared_.tuning.relay_window) {
    return account_for(fragment, Result::kRetry);
  }
  header.sequence = peer.sent;
  header.sender = shared_.job.pe;
  header.target = peer.pe;
  if (!transmit(fragment, header, payload)) return false;
  ++peer.sent;
  hop.relays_unpaid += is_relayed ? 1 : 0;
  return true;
}

bool Worker::transmit(Fragment& fragment, const Header& header,
                      std::span<const std::byte> payload) {
  Peer& hop = *fragment.hop;
  if (!hop.has_room(fragment.is_bulk)) return account_for(fragment, Result::kRetry);
  std::optional local = LocalBuffer{{const_cast<std::byte*>(payload.data()), payload.size()}};
  const size_t bytes = sizeof header + payload.size();
  if (bounces_ && bytes > hop.connection->limits().inline_bytes) {
    BouncePool& pool = pool_for(fragment, bytes);
    const bool is_scarce = &pool == &*bounces_;
    // A stopped PE takes no more once its receive queue is full, and must not hold them all.
    if (is_scarce && 4 * hop.bounced_messages >= shared_.tuning.bounce_buffers) {
      return account_for(fragment, Result::kRetry);
    }
    local = bounce(fragment, pool, payload.size(), sizeof header);
    if (!local) return account_for(fragment, Result::kRetry);
    fragment.is_bounced_message = is_scarce;
    hop.bounced_messages += is_scarce ? 1 : 0;
    std::ranges::copy(payload, local->bytes.begin());
    fragment.operation = nullptr;
  }
  fragment.header = header;
  if (!shared_.capabilities.selective_events) note_traffic();
  const bool urgent = header.is_urgent() || header.target != hop.pe;
  return account_for(fragment, hop.connection->send(*local, urgent, fragment));
}

void Worker::on_completion(Token& token) noexcept {
  auto& fragment = static_cast<Fragment&>(token);
  fragment.hop->posted.give_back(fragment.is_bulk);
  --posted_;
  finish(fragment);
}

void Worker::finish(Fragment& fragment) {
  Operation* operation = fragment.operation;
  fragment.peer->bulk_bytes -= fragment.bulk_bytes;
  switch (fragment.role) {
    case Role::kPlain:
      std::copy_n(fragment.bounce, fragment.copy_to.size(), fragment.copy_to.begin());
      break;
    case Role::kAtomic: {
      uint64_t old = 0;
      std::memcpy(&old, fragment.bounce, sizeof old);
      finish_adapter_atomic(*operation, old);
      update_clearance(operation->flow);
      break;
    }
    case Role::kWriteFlush:
      --operation->flow.write_flushes;
      break;
    case Role::kReply:
      operation->flow.updates_acked = fragment.acks;
      update_clearance(operation->flow);
      break;
  }
  release(fragment);
  if (operation != nullptr) complete(*operation);
}

}  // namespace pgas::net
