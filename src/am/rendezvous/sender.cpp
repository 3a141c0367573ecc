#include "am/rendezvous/sender.hpp"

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

std::optional<Loan> Lender::record(Peer& to, Lent lent) {
  if (free_slots_.empty()) {
    if (by_slot_.size() == Plan::kFinSlots) return std::nullopt;
    free_slots_.push_back(static_cast<uint32_t>(by_slot_.size()));
    by_slot_.emplace_back();
  }
  if (lent.backlog != nullptr) *lent.backlog += lent.payload.size();
  const uint32_t fin_slot = free_slots_.back();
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
                  .fin_slot = fin_slot};
  Borrower& borrower = borrowers_[to.pe];
  borrower.peer = &to;
  ++borrower.loans;
  ++loans_on_channel_[lent.channel];
  by_slot_[fin_slot] = std::move(lent);
  mailroom_.alert_flusher();  // The borrower may ask for pieces.
  return loan;
}

bool Lender::serve_borrowers() {
  bool moved = false;
  for (auto entry = borrowers_.begin(); entry != borrowers_.end();) {
    Borrower& borrower = entry->second;
    moved |= read_notes(borrower);
    moved |= send_pieces(borrower);
    entry = borrower.loans == 0 ? borrowers_.erase(entry) : std::next(entry);
  }
  return moved;
}

bool Lender::read_notes(Borrower& borrower) {
  const auto link_at = [&](Location where) {
    return NoteLink::of(load_acquire(site_.own<uint64_t>(where)));
  };
  const NoteLink newest = link_at(site_.plan.notes(borrower.peer->pe));
  uint64_t& read = borrower.peer->notes_read;
  if (read == newest.count) return false;
  std::list<Stream> wanted;
  for (uint32_t note = newest.note; read != newest.count; ++read) {
    const NoteLink link = link_at(site_.plan.note(note));
    const uint32_t fin_slot = note / 2;
    if (note == note_number(fin_slot, NoteKind::kFin)) {
      close(fin_slot);
      --borrower.loans;
    } else {
      wanted.push_front({fin_slot, by_slot_[fin_slot].payload.first(link.count)});
    }
    note = link.note;
  }
  borrower.streams.splice(borrower.streams.end(), wanted);
  return true;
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

void Lender::close(uint32_t fin_slot) {
  Lent lent = std::move(by_slot_[fin_slot]);
  lent.exposure.reset();
  free_slots_.push_back(fin_slot);
  --loans_on_channel_[lent.channel];
  if (lent.backlog != nullptr) *lent.backlog -= lent.payload.size();
  if (lent.request != nullptr) lent.request->finish();
}

}  // namespace pgas::am
