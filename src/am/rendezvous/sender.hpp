#pragma once

#include <array>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "am/rendezvous/protocol.hpp"
#include "am/mailbox/peer_table.hpp"
#include "am/request.hpp"

namespace pgas::am {

// The sender's side of rendezvous.
class Lender {
 public:
  Lender(Site& site, Mailroom& mailroom) noexcept : site_(site), mailroom_(mailroom) {}

  // Lends the draft's body where it lies, and the FIN finishes `request`. Or lends a copy, which
  // counts towards `backlog` until then. Empty if there is no FIN slot, or no memory.
  std::optional<Loan> lend(Peer& to, const Draft& draft, Request& request);
  std::optional<Loan> lend_copy(Peer& to, const Draft& draft, size_t& backlog);

  // Returns whether anything moved.
  bool poll() { return !borrowers_.empty() && serve_borrowers(); }

  bool has_loans() const noexcept { return !borrowers_.empty(); }
  bool has_loans_on(int channel) const noexcept { return loans_on_channel_[channel] != 0; }

 private:
  struct Lent {
    int channel;
    Bytes payload;
    Request* request = nullptr;
    std::unique_ptr<std::byte[]> copy{};
    size_t* backlog = nullptr;
    std::unique_ptr<Exposure> exposure{};
  };

  struct Stream {
    uint32_t fin_slot;
    Bytes rest;
  };

  // A peer with loans outstanding.
  struct Borrower {
    Peer* peer;
    size_t loans = 0;
    std::list<Stream> streams;
  };

  std::optional<Loan> record(Peer& to, Lent lent);
  bool serve_borrowers();
  bool read_notes(Borrower& borrower);
  bool send_pieces(Borrower& borrower);
  void close(uint32_t fin_slot);

  Site& site_;
  Mailroom& mailroom_;
  std::unordered_map<int, Borrower> borrowers_;
  std::vector<uint32_t> free_slots_;
  std::deque<Lent> by_slot_;
  std::array<uint32_t, layout::kMaxTeams> loans_on_channel_{};
};

}  // namespace pgas::am
