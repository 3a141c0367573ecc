#pragma once

#include <array>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "am/mailbox/peer_table.hpp"
#include "am/rendezvous/copy_ring.hpp"
#include "am/rendezvous/protocol.hpp"
#include "coll/teams.hpp"
#include "core/progress/request.hpp"

namespace pgas::am {

// The sender's side of rendezvous.
class RendezvousSender {
 public:
  RendezvousSender(State& state, PeerTable& peer_table) noexcept
      : state_(state), peer_table_(peer_table) {}

  // offer() exposes the body in place, and the FIN finishes `request`. offer_copy() exposes a copy,
  // which counts towards `backlog` until the FIN. Both return nothing if there is no FIN slot, or
  // no memory. `waits` says that the caller has nothing else to do until the FIN.
  std::optional<ReadyToSend> offer(Peer& to, const SendDescriptor& message, Request& request,
                                   bool waits);
  std::optional<ReadyToSend> offer_copy(Peer& to, const SendDescriptor& message, size_t& backlog);

  // Returns whether anything moved.
  bool poll() { return !targets_.empty() && serve_targets(); }

  bool has_offers() const noexcept { return !targets_.empty(); }
  bool has_offers_on(int channel) const noexcept { return offers_on_channel_[channel] != 0; }

 private:
  struct Offer {
    int channel;
    Bytes payload;
    Request* request = nullptr;
    std::unique_ptr<std::byte[]> copy{};
    size_t* backlog = nullptr;
    std::optional<net::TemporaryRegion> exposure{};
  };

  struct Stream {
    uint32_t fin_slot;
    Bytes rest;
  };

  // A peer that still owes a FIN.
  struct Target {
    Peer* peer;
    size_t offers = 0;
    std::list<Stream> streams;
  };

  std::optional<ReadyToSend> record(Peer& to, Offer offered, bool waits = false);
  CopyRing& copy_ring() const noexcept { return *state_.own<CopyRing>(state_.layout.copy_ring); }
  bool serve_targets();
  bool read_replies(Target& target);
  bool send_pieces(Target& target);
  void close(uint32_t fin_slot);

  State& state_;
  PeerTable& peer_table_;
  std::unordered_map<int, Target> targets_;
  std::vector<uint32_t> free_slots_;
  std::deque<Offer> by_slot_;
  std::optional<uint32_t> helped_slot_;  // Of the offer that has the CopyRing.
  std::array<uint32_t, coll::kMaxTeams> offers_on_channel_{};
};

}  // namespace pgas::am
