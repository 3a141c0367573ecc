#include "am/rendezvous/receiver.hpp"

#include <algorithm>

namespace pgas::am {
namespace {

// The fragments that may be in flight, and so also the copying that one poll may do.
constexpr size_t kWindow = 4;

// The kernel copies less than 2 GiB in one call.
constexpr size_t kLargestRead = kGiB;

}  // namespace

void Fetcher::fetch(Peer& from, const Loan& loan, std::span<std::byte> dest, Request& request) {
  const Transfer transfer{&from, loan, dest, &request};
  if (dest.empty()) return finish(transfer);
  reads_.emplace_back(transfer);
}

bool Fetcher::advance_reads() {
  bool moved = false;
  size_t window = kWindow;
  for (auto read = reads_.begin(); read != reads_.end() && window > 0;) {
    const Transfer& transfer = read->transfer;
    window -= std::min(window, read->fragments.pending());
    Step step = Step::kRead;
    for (; window > 0 && step == Step::kRead && transfer.started < transfer.dest.size(); --window) {
      step = read_fragment(*read);
      moved |= step != Step::kRefused;
    }
    if (step == Step::kForbidden) {
      ask_for_pieces(transfer);
    } else if (transfer.started == transfer.dest.size() && read->fragments.done()) {
      finish(transfer);
    } else {
      ++read;
      continue;
    }
    read = reads_.erase(read);
    moved = true;
  }
  return moved;
}

Fetcher::Step Fetcher::read_fragment(Read& read) {
  auto& [from, loan, dest, request, started] = read.transfer;
  const size_t bytes = std::min({site_.plan.fragment_bytes, kLargestRead, dest.size() - started});
  if (loan.symmetric && site_.router.reads_without_waiting(from->pe, loan.where)) {
    if (!site_.router.try_get(from->pe, &dest[started], loan.where + started, bytes,
                              read.fragments)) {
      return Step::kRefused;
    }
  } else if (loan.exposed) {
    if (!site_.router.try_get_exposed(from->pe, dest.subspan(started, bytes),
                                      loan.address + started, loan.key, read.fragments)) {
      return Step::kRefused;
    }
  } else if (!neighbours_.read(from->pe, dest.subspan(started, bytes), loan.address + started)) {
    return Step::kForbidden;
  }
  started += bytes;
  site_.counters.rendezvous_reads.add();
  return Step::kRead;
}

void Fetcher::ask_for_pieces(Transfer transfer) {
  transfer.started = 0;
  awaiting_pieces_.emplace(std::pair(transfer.from->pe, transfer.loan.fin_slot), transfer);
  site_.counters.pipelined_copies.add();
  write_note(transfer, NoteKind::kPiecesWanted, transfer.dest.size());
}

void Fetcher::take_piece(Peer& from, Record piece) {
  const std::pair key(from.pe, piece.head().key);
  Transfer& transfer = awaiting_pieces_.at(key);
  std::ranges::copy(piece.body(), &transfer.dest[transfer.started]);
  transfer.started += piece.body().size();
  site_.counters.rendezvous_reads.add();
  if (transfer.started < transfer.dest.size()) return;
  finish(transfer);
  awaiting_pieces_.erase(key);
}

void Fetcher::finish(const Transfer& transfer) {
  site_.counters.fins_sent.add();
  write_note(transfer, NoteKind::kFin);
  transfer.request->finish();
}

void Fetcher::write_note(const Transfer& transfer, NoteKind kind, size_t bytes) {
  static_assert(2 * Plan::kFinSlots <= 1 << NoteLink::kNoteBits);
  Peer& to = *transfer.from;
  const uint32_t note = note_number(transfer.loan.fin_slot, kind);
  mailroom_.answer(to, site_.plan.note(note), NoteLink{to.newest_note.note, bytes}.word());
  to.newest_note = {note, to.newest_note.count + 1};
  mailroom_.answer(to, site_.plan.notes(site_.router.pe()), to.newest_note.word());
}

}  // namespace pgas::am
