#pragma once

#include <memory>
#include <vector>

#include "am/doorbells.hpp"
#include "am/inbox.hpp"
#include "am/outbox.hpp"
#include "am/site.hpp"

namespace pgas::am {

// Both directions between this PE and one other, however many threads and channels use them.
struct Peer {
  Peer(Site& site, int number) : pe(number), outbox(site, number), inbox(site, number, outbox) {}

  int pe;
  Outbox outbox;
  Inbox inbox;
  int polls_left = 0;  // Until its mailbox is no longer watched, unless a record comes.
  bool tended = false;
  uint64_t notes_written = 0;  // In its FIN slots.
  uint64_t notes_read = 0;     // In ours, from it.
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
    if (ticket != 0 || haste == Outbox::Haste::kBatch) tend(to);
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
    if (++polls_ % kPollsPerLookInTurn == 0 || doorbells_.ringing()) find_busy_mailboxes();
    bool moved = false;
    visit_and_prune(watched_, [&](Peer& peer) {
      if (!peer.inbox.has_record()) return --peer.polls_left > kPollsAfterClearing || linger(peer);
      drain(peer, addressee);
      return moved = true;
    });
    return (!tended_.empty() && serve_tended()) || moved;
  }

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
  void look_at(int pe);
  void watch(Peer& peer);
  bool linger(const Peer& peer);
  void drain(Peer& peer, Addressee& addressee);
  bool serve_tended();

  Site& site_;
  Doorbells doorbells_;
  std::vector<std::unique_ptr<Peer>> peers_;  // Null until there is traffic either way.
  std::vector<Peer*> watched_;
  std::vector<Peer*> tended_;  // With something to send, or under pressure.
  unsigned polls_ = 0;
  int next_in_turn_ = 0;
};

}  // namespace pgas::am
