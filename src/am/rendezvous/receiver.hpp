#pragma once

#include <list>
#include <map>
#include <span>
#include <utility>

#include "am/rendezvous/protocol.hpp"
#include "am/mailbox/peer_table.hpp"
#include "am/rendezvous/neighbour_memory.hpp"
#include "am/request.hpp"

namespace pgas::am {

// The receiver's side of rendezvous. It reads symmetric or exposed memory through the router, and
// a neighbour's private memory through the kernel. Failing both, it asks the sender for pieces.
class Fetcher {
 public:
  Fetcher(Site& site, Mailroom& mailroom) : site_(site), mailroom_(mailroom), neighbours_(site) {}

  // Fills `dest` from the start of the loan, sends the FIN, then finishes `request`.
  // `dest` is no larger than the loan, and may be empty.
  void fetch(Peer& from, const Loan& loan, std::span<std::byte> dest, Request& request);

  void take_piece(Peer& from, Record piece);

  bool is_reading() const noexcept { return !reads_.empty(); }

  // Returns whether anything moved.
  bool poll() { return !reads_.empty() && advance_reads(); }

 private:
  struct Transfer {
    Peer* from;
    Loan loan;
    std::span<std::byte> dest;
    Request* request;
    size_t started = 0;
  };

  struct Read {
    explicit Read(const Transfer& what) noexcept : transfer(what) {}
    Transfer transfer;
    Completion fragments;
  };

  enum class Step { kRead, kRefused, kForbidden };

  bool advance_reads();
  Step read_fragment(Read& read);
  void ask_for_pieces(Transfer transfer);
  void finish(const Transfer& transfer);
  void write_note(const Transfer& transfer, NoteKind kind, size_t bytes = 0);

  Site& site_;
  Mailroom& mailroom_;
  NeighbourMemory neighbours_;
  std::list<Read> reads_;
  std::map<std::pair<int, uint64_t>, Transfer> awaiting_pieces_;  // By sender and FIN slot.
};

}  // namespace pgas::am
