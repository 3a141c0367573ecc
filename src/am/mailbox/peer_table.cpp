#include "am/mailbox/peer_table.hpp"

#include <algorithm>

namespace pgas::am {
namespace {

// A receiver that keeps polling looks at every mailbox within this time, however many there are.
constexpr std::chrono::milliseconds kSweepPeriod{100};

// Up to this many PEs, one mailbox per turn meets that period, so a poll need not read the clock.
constexpr int kFewPes = 16;

}  // namespace

PeerTable::PeerTable(State& state)
    : state_(state),
      doorbells_(state, state.router.pe()),
      peers_(static_cast<size_t>(state.layout.n_pes)) {
  state.router.set_listener(
      [doorbells = doorbells_, first = state.layout.identity](int sender, Location dest) {
        if (dest.offset >= first.offset) doorbells.ring(sender);
      });
  // Other PEs may have started a collective before the listener was set.
  look_at_all();
}

Peer& PeerTable::add_peer(int pe) {
  Peer& peer = *(peers_[static_cast<size_t>(pe)] = std::make_unique<Peer>(state_, pe));
  if (state_.router.on_this_node(pe)) count(peer);
  tend(peer);
  return peer;
}

void PeerTable::find_busy_mailboxes() {
  while (const auto sender = doorbells_.next()) watch(peer(*sender));
  while (doorbells_.lower_overflow_flag()) {
    state_.counters.overflow_scans.add();
    look_at_all();
  }
  if (polls_.get() % kPollsPerLookInTurn == 0) look_in_turn();
}

// Checks mailboxes round-robin, so that a lost doorbell costs time and never a message.
void PeerTable::look_in_turn() {
  const int n_pes = state_.layout.n_pes;
  int64_t looks = 1;
  if (n_pes > kFewPes) {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::nanoseconds passed = now - std::exchange(last_turn_, now);
    looks += passed < kSweepPeriod ? passed * n_pes / kSweepPeriod : n_pes;
  }
  for (; looks > 0; --looks) {
    look_at(next_in_turn_);
    if (++next_in_turn_ == n_pes) next_in_turn_ = 0;
  }
}

void PeerTable::look_at_all() {
  for (int pe = 0; pe < state_.layout.n_pes; ++pe) look_at(pe);
}

void PeerTable::look_at(int pe) {
  const Peer* known = peers_[static_cast<size_t>(pe)].get();
  // Once linger() has cleared a watched mailbox's mark, only a new watch() would clear it again.
  if (known != nullptr && known->polls_left > kPollsAfterClearing) return;
  if (doorbells_.is_marked(pe) || (known != nullptr && known->receive_ring.has_record()))
    watch(peer(pe));
}

void PeerTable::watch(Peer& peer) {
  if (peer.polls_left == 0) watched_.push_back(&peer);
  peer.polls_left = kPollsToWatch;
}

// Returns whether to go on watching a mailbox that has become quiet.
bool PeerTable::linger(const Peer& peer) {
  if (peer.polls_left == kPollsAfterClearing) doorbells_.set_mark(peer.pe, Doorbells::kQuiet);
  return peer.polls_left > 0;
}

void PeerTable::drain(Peer& peer, Addressee& addressee) {
  peer.receive_ring.drain([&](Record record, Bytes run) { addressee.take(peer, record, run); });
  peer.send_ring.note_reply();
  if (!peer.send_ring.idle() || peer.receive_ring.pressure() != 0) tend(peer);
  peer.polls_left = kPollsToWatch;
}

bool PeerTable::has_unsent() const noexcept {
  return std::ranges::any_of(tended_, [](const Peer* peer) { return !peer->send_ring.idle(); });
}

bool PeerTable::serve_tended() {
  bool moved = false;
  visit_and_prune(tended_, [&](Peer& peer) {
    if ((peer.receive_ring.pressure() & ~state_.backlog.pressure(state_.layout.backlog_bytes)) !=
        0) {
      peer.receive_ring.return_credits();
      moved = true;
    }
    moved |= peer.send_ring.pump();
    return peer.tended = !peer.send_ring.idle() || peer.receive_ring.pressure() != 0;
  });
  return moved;
}

}  // namespace pgas::am
