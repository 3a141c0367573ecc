#include "am/mailroom.hpp"

namespace pgas::am {

Mailroom::Mailroom(Site& site)
    : site_(site),
      doorbells_(site, site.router.pe()),
      peers_(static_cast<size_t>(site.plan.n_pes)) {
  site.router.listen([doorbells = doorbells_](int sender) { doorbells.ring(sender); });
  // Others may have started a collective before we listened.
  for (int pe = 0; pe < site.plan.n_pes; ++pe) look_at(pe);
}

Peer& Mailroom::meet(int pe) {
  Peer& peer = *(peers_[static_cast<size_t>(pe)] = std::make_unique<Peer>(site_, pe));
  site_.counters.peers.add();
  tend(peer);
  return peer;
}

void Mailroom::find_busy_mailboxes() {
  while (const auto sender = doorbells_.next()) watch(peer(*sender));
  while (doorbells_.lower_overflow_flag()) {
    site_.counters.overflow_scans.add();
    for (int pe = 0; pe < site_.plan.n_pes; ++pe) look_at(pe);
  }
  // This is why a lost hint costs time, and never a message.
  if (polls_ % kPollsPerLookInTurn == 0) {
    look_at(next_in_turn_);
    if (++next_in_turn_ == site_.plan.n_pes) next_in_turn_ = 0;
  }
}

void Mailroom::look_at(int pe) {
  const Peer* known = peers_[static_cast<size_t>(pe)].get();
  // Once its mark has been cleared, only watching afresh would clear it again.
  if (known != nullptr && known->polls_left > kPollsAfterClearing) return;
  if (doorbells_.is_marked(pe) || (known != nullptr && known->inbox.has_record())) watch(peer(pe));
}

void Mailroom::watch(Peer& peer) {
  if (peer.polls_left == 0) watched_.push_back(&peer);
  peer.polls_left = kPollsToWatch;
}

// Returns whether to go on watching a mailbox that has become quiet.
bool Mailroom::linger(const Peer& peer) {
  if (peer.polls_left == kPollsAfterClearing) doorbells_.set_mark(peer.pe, Doorbells::kQuiet);
  return peer.polls_left > 0;
}

void Mailroom::drain(Peer& peer, Addressee& addressee) {
  peer.inbox.drain([&](Record record, Bytes run) { addressee.take(peer, record, run); });
  peer.outbox.note_reply();
  if (!peer.outbox.idle() || peer.inbox.pressure() != 0) tend(peer);
  peer.polls_left = kPollsToWatch;
}

bool Mailroom::serve_tended() {
  bool moved = false;
  visit_and_prune(tended_, [&](Peer& peer) {
    if ((peer.inbox.pressure() & ~site_.backlog.pressure(site_.plan.backlog_bytes)) != 0) {
      peer.inbox.return_credits();
      moved = true;
    }
    moved |= peer.outbox.pump();
    return peer.tended = !peer.outbox.idle() || peer.inbox.pressure() != 0;
  });
  return moved;
}

}  // namespace pgas::am
