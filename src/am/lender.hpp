#pragma once

#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "am/loan.hpp"
#include "am/mailroom.hpp"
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

  bool has_loans_on(int channel) const noexcept;

 private:
  struct Lent {
    int channel;
    Bytes payload;
    Request* request = nullptr;
    std::unique_ptr<std::byte[]> copy{};
    size_t* backlog = nullptr;
    std::unique_ptr<Exposure> exposure{};
    uint32_t fin_slot = 0;
    bool asked_for = false;
  };

  struct Stream {
    uint32_t fin_slot;
    Bytes rest;
  };

  // A peer with loans outstanding.
  struct Borrower {
    Peer* peer;
    std::list<Lent> loans;
    std::list<Stream> streams;
  };

  std::optional<Loan> record(Peer& to, Lent lent);
  bool serve_borrowers();
  bool read_notes(Borrower& borrower);
  bool send_pieces(Borrower& borrower);
  void close(Lent& lent);

  Site& site_;
  Mailroom& mailroom_;
  std::unordered_map<int, Borrower> borrowers_;
  std::vector<uint32_t> free_slots_;
  uint32_t slots_used_ = 0;
};

}  // namespace pgas::am
