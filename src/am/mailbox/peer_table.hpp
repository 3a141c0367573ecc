#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "am/mailbox/doorbells.hpp"
#include "am/mailbox/receive_ring.hpp"
#include "am/rendezvous/protocol.hpp"
#include "am/mailbox/send_ring.hpp"
#include "am/state.hpp"

namespace pgas::am {

// Both directions between this PE and one other, however many threads and channels use them.
struct Peer {
  Peer(Site& site, int number) : pe(number), outbox(site, number), inbox(site, number, outbox) {}

  int pe;
  Outbox outbox;
  Inbox inbox;
  int polls_left = 0;  // Until its mailbox is no longer watched, unless a record comes.
  bool tended = false;
  NoteLink newest_note{};   // In its FIN slots.
  uint64_t notes_read = 0;  // In ours, from it.
};

// Finds the mailboxes that need attention, at a cost that does not depend on how many do not.
class Mailroom {
 public:
  // Where records go. It must copy what it keeps.
  class Addressee {
   public:
    // `run` starts with `record`, and holds more if those are active messages of its channel.
    virtual void take(Peer& sender, Record record, Bytes run) = 0;

   protected:
    ~Addressee() = default;
  };

  explicit Mailroom(Site& site);
  Mailroom(const Mailroom&) = delete;
  Mailroom& operator=(const Mailroom&) = delete;
  ~Mailroom() { site_.router.listen(nullptr); }

  Peer& peer(int pe) {
    Peer* known = peers_[static_cast<size_t>(pe)].get();
    return known != nullptr ? *known : meet(pe);
  }

  // As in Outbox, and polls see to whatever cannot leave at once.
  Outbox::Ticket send(Peer& to, const Draft& draft, Outbox::Haste haste) {
    const Outbox::Ticket ticket = to.outbox.send(draft, haste);
    if (ticket != 0 || haste == Outbox::Haste::kBatch) {
      tend(to);
      alert_flusher();
    }
    return ticket;
  }

  [[gnu::always_inline]] bool try_send(int pe, const Draft& draft, Outbox::Haste haste) noexcept {
    Peer* to = peers_[static_cast<size_t>(pe)].get();
    return to != nullptr && to->outbox.try_send(draft, haste);
  }

  void answer(Peer& to, Location dest, uint64_t word) {
    to.outbox.answer(dest, word);
    tend(to);
  }

  // Returns whether anything moved.
  bool poll(Addressee& addressee) {
    polls_.add();
    if (polls_.get() % kPollsPerLookInTurn == 0 || doorbells_.ringing()) find_busy_mailboxes();
    bool moved = false;
    visit_and_prune(watched_, [&](Peer& peer) {
      if (!peer.inbox.has_record()) return --peer.polls_left > kPollsAfterClearing || linger(peer);
      drain(peer, addressee);
      return moved = true;
    });
    return (!tended_.empty() && serve_tended()) || moved;
  }

  // Has the next poll look at that mailbox, or at all, whatever the hints say.
  void look_at(int pe);
  void look_at_all();

  // ---- For the flusher ----

  // Sends what can leave, and returns whether anything did.
  bool serve_tended();
  bool has_unsent() const noexcept;

  // For a send that a later poll must finish.
  void alert_flusher() noexcept {
    sends_held_.add();
    flusher_bell_.wake();
  }

  // Any thread may use these. The bell is rung whenever a record stays behind.
  uint64_t polls() const noexcept { return polls_.get(); }
  uint64_t sends_held() const noexcept { return sends_held_.get(); }
  WakeWord& flusher_bell() noexcept { return flusher_bell_; }

 private:
  static constexpr int kPollsToWatch = 256;

  // A sender reads its mark with no fence after writing a record, so it may miss that the mark has
  // just been cleared. Watching a little longer makes that all but impossible.
  static constexpr int kPollsAfterClearing = 32;

  static constexpr unsigned kPollsPerLookInTurn = 16;

  // Visits each peer, and drops those for which that returns false. The order does not matter.
  template <class Keep>
  static void visit_and_prune(std::vector<Peer*>& peers, Keep keep) {
    for (size_t i = 0; i < peers.size();) {
      if (keep(*peers[i])) {
        ++i;
      } else {
        peers[i] = peers.back();
        peers.pop_back();
      }
    }
  }

  void tend(Peer& peer) {
    if (!peer.tended) [[unlikely]] {
      tended_.push_back(&peer);
      peer.tended = true;
    }
  }

  Peer& meet(int pe);
  void find_busy_mailboxes();
  void look_in_turn();
  void watch(Peer& peer);
  bool linger(const Peer& peer);
  void drain(Peer& peer, Addressee& addressee);

  Site& site_;
  Doorbells doorbells_;
  std::vector<std::unique_ptr<Peer>> peers_;  // Null until there is traffic either way.
  std::vector<Peer*> watched_;
  std::vector<Peer*> tended_;  // With something to send, or under pressure.
  Counter polls_;
  Counter sends_held_;
  WakeWord flusher_bell_{};
  int next_in_turn_ = 0;
  std::chrono::steady_clock::time_point last_turn_ = std::chrono::steady_clock::now();
};

}  // namespace pgas::am
