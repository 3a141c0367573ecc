#pragma once

#include <list>
#include <map>
#include <span>
#include <utility>

#include "am/mailbox/peer_table.hpp"
#include "am/rendezvous/neighbour_memory.hpp"
#include "am/rendezvous/protocol.hpp"
#include "core/progress/request.hpp"

namespace pgas::am {

// The receiver's side of rendezvous. It reads symmetric or registered memory through the router,
// and a neighbour's private memory through the kernel. Failing both, it asks the sender for pieces.
class RendezvousReceiver {
 public:
  explicit RendezvousReceiver(State& state) : state_(state), neighbours_(state) {}

  // Fills `dest` from the start of the payload, sends the FIN, then finishes `request`. `dest` is
  // no larger than the payload, and may be empty.
  void fetch(Peer& from, const ReadyToSend& rts, std::span<std::byte> dest, Request& request);

  void take_piece(Peer& from, Record piece);

  bool is_reading() const noexcept { return !reads_.empty(); }

  // Returns whether anything moved.
  bool poll() { return !reads_.empty() && advance_reads(); }

 private:
  struct Download {
    Peer* from;
    ReadyToSend rts;
    std::span<std::byte> dest;
    Request* request;
    size_t started = 0;
  };

  struct Read {
    explicit Read(const Download& what) noexcept : download(what) {}
    Download download;
    Request fragments{0};
  };

  enum class Outcome { kRead, kRefused, kForbidden };

  bool advance_reads();
  bool advance(std::list<Read>& reads);
  Outcome read_fragment(Read& read);
  bool read_from_neighbour(const Download& download, size_t bytes) const;
  void ask_for_pieces(Download download);
  void finish(const Download& download);
  void write_reply(const Download& download, ReplyKind kind, size_t bytes = 0);

  State& state_;
  NeighbourMemory neighbours_;
  // By sender, as one that is stopped must hold up only its own. Neighbours are all under one key.
  std::map<int, std::list<Read>> reads_;
  std::map<std::pair<int, uint64_t>, Download> awaiting_pieces_;  // By sender and FIN slot.
};

}  // namespace pgas::am
