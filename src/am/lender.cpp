#include "am/lender.hpp"

#include <algorithm>

namespace pgas::am {

std::optional<Loan> Lender::lend(Peer& to, const Draft& draft, Request& request) {
  return record(to, {.channel = draft.channel, .payload = draft.body, .request = &request});
}

std::optional<Loan> Lender::lend_copy(Peer& to, const Draft& draft, size_t& backlog) {
  std::unique_ptr<std::byte[]> copy(new (std::nothrow) std::byte[draft.body.size()]);
  if (!copy) return std::nullopt;
  const Bytes copied(copy.get(), std::ranges::copy(draft.body, copy.get()).out);
  return record(
      to,
      {.channel = draft.channel, .payload = copied, .copy = std::move(copy), .backlog = &backlog});
}

bool Lender::has_loans_on(int channel) const noexcept {
  return std::ranges::any_of(borrowers_, [&](const auto& entry) {
    return std::ranges::find(entry.second.loans, channel, &Lent::channel) !=
           entry.second.loans.end();
  });
}

std::optional<Loan> Lender::record(Peer& to, Lent lent) {
  if (free_slots_.empty()) {
    if (slots_used_ == Plan::kFinSlots) return std::nullopt;
    free_slots_.push_back(slots_used_++);
  }
  if (lent.backlog != nullptr) *lent.backlog += lent.payload.size();
  lent.fin_slot = free_slots_.back();
  free_slots_.pop_back();

  // Constants do not count: those that hold addresses differ between PEs.
  const Bytes payload = lent.payload;
  const auto where = site_.router.addresses().find_reachable(payload.data(), payload.size());
  if (!where && !payload.empty() && !site_.router.on_this_node(to.pe)) {
    lent.exposure = site_.router.expose(payload);
  }
  const Loan loan{.bytes = payload.size(),
                  .address = reinterpret_cast<uintptr_t>(payload.data()),
                  .where = where.value_or(Location{}),
                  .symmetric = where.has_value(),
                  .exposed = lent.exposure != nullptr,
                  .key = lent.exposure ? lent.exposure->key : 0,
                  .fin_slot = lent.fin_slot};
  Borrower& borrower = borrowers_[to.pe];
  borrower.peer = &to;
  borrower.loans.push_back(std::move(lent));
  return loan;
}

bool Lender::serve_borrowers() {
  bool moved = false;
  for (auto entry = borrowers_.begin(); entry != borrowers_.end();) {
    Borrower& borrower = entry->second;
    moved |= read_notes(borrower);
    moved |= send_pieces(borrower);
    entry = borrower.loans.empty() ? borrowers_.erase(entry) : std::next(entry);
  }
  return moved;
}

// The count of notes is what keeps a poll from reading thousands of slots that have not changed.
bool Lender::read_notes(Borrower& borrower) {
  const uint64_t written = load_acquire(site_.own<uint64_t>(site_.plan.notes(borrower.peer->pe)));
  uint64_t& read = borrower.peer->notes_read;
  const uint64_t read_before = read;
  for (auto lent = borrower.loans.begin(); read < written && lent != borrower.loans.end();) {
    const uint64_t note = load_acquire(site_.own<uint64_t>(site_.plan.fin_slot(lent->fin_slot)));
    if (note == kFin) {
      ++read;
      close(*lent);
      lent = borrower.loans.erase(lent);
      continue;
    }
    if (note != 0 && !std::exchange(lent->asked_for, true)) {
      ++read;
      borrower.streams.push_back({lent->fin_slot, lent->payload.first(note)});
    }
    ++lent;
  }
  return read != read_before;
}

// Pieces never queue, as that would be to copy the whole payload.
bool Lender::send_pieces(Borrower& borrower) {
  const size_t most =
      std::min(site_.plan.fragment_bytes, site_.plan.largest_record() - sizeof(Head));
  bool moved = false;
  while (!borrower.streams.empty()) {
    Stream& stream = borrower.streams.front();
    const Bytes piece = stream.rest.first(std::min(most, stream.rest.size()));
    const Draft draft{Kind::kPiece, 0, stream.fin_slot, {}, piece};
    if (!borrower.peer->outbox.takes_at_once(draft.size())) break;
    mailroom_.send(*borrower.peer, draft, Outbox::Haste::kNow);
    stream.rest = stream.rest.subspan(piece.size());
    if (stream.rest.empty()) borrower.streams.pop_front();
    moved = true;
  }
  return moved;
}

void Lender::close(Lent& lent) {
  lent.exposure.reset();
  *site_.own<uint64_t>(site_.plan.fin_slot(lent.fin_slot)) = 0;
  free_slots_.push_back(lent.fin_slot);
  if (lent.backlog != nullptr) *lent.backlog -= lent.payload.size();
  if (lent.request != nullptr) lent.request->finish();
}

}  // namespace pgas::am
