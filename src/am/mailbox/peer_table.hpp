#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "am/mailbox/doorbells.hpp"
#include "am/mailbox/receive_ring.hpp"
#include "am/mailbox/send_ring.hpp"
#include "am/rendezvous/protocol.hpp"
#include "am/state.hpp"

namespace pgas::am {

// Both directions between this PE and one other, however many threads and channels use them.
struct Peer {
  Peer(State& state, int number)
      : pe(number), send_ring(state, number), receive_ring(state, number, send_ring) {}

  int pe;
  SendRing send_ring;
  ReceiveRing receive_ring;
  int polls_left = 0;  // Empty polls until its mailbox is no longer watched.
  bool tended = false;
  bool counted = false;       // In the counter `am.peers`.
  ReplyLink newest_reply{};   // The last that we wrote to its FIN slots.
  uint64_t replies_read = 0;  // Of those that it wrote to our FIN slots.
};

// Finds the mailboxes that need attention, at a cost independent of the number of idle ones.
class PeerTable {
 public:
  // Takes the records that arrive, and must copy what it keeps.
  class Addressee {
   public:
    // `run` starts with `record`, and may go on with more active messages of the same channel.
    virtual void take(Peer& sender, Record record, Bytes run) = 0;

   protected:
    ~Addressee() = default;
  };

  explicit PeerTable(State& state);
  PeerTable(const PeerTable&) = delete;
  PeerTable& operator=(const PeerTable&) = delete;
  ~PeerTable() { state_.router.set_listener(nullptr); }

  Peer& peer(int pe) {
    Peer* known = peers_[static_cast<size_t>(pe)].get();
    return known != nullptr ? *known : add_peer(pe);
  }

  void count(Peer& peer) noexcept {
    if (!peer.counted) [[unlikely]] {
      peer.counted = true;
      state_.counters.peers.add();
    }
  }

  // As SendRing::send(). Later polls send whatever cannot leave at once.
  SendRing::Ticket send(Peer& to, const SendDescriptor& message, SendRing::FlushMode flush_mode) {
    const SendRing::Ticket ticket = to.send_ring.send(message, flush_mode);
    if (ticket != 0 || flush_mode == SendRing::FlushMode::kBatch) {
      tend(to);
      alert_flusher();
    }
    return ticket;
  }

  [[gnu::always_inline]] bool try_send(int pe, const SendDescriptor& message,
                                       SendRing::FlushMode flush_mode) noexcept {
    Peer* to = peers_[static_cast<size_t>(pe)].get();
    return to != nullptr && to->send_ring.try_send(message, flush_mode);
  }

  // Returns whether anything moved.
  bool poll(Addressee& addressee) {
    polls_.add();
    if (polls_.get() % kPollsPerLookInTurn == 0 || doorbells_.ringing()) find_busy_mailboxes();
    bool moved = false;
    visit_and_prune(watched_, [&](Peer& peer) {
      if (!peer.receive_ring.has_record())
        return --peer.polls_left > kPollsAfterClearing || linger(peer);
      drain(peer, addressee);
      return moved = true;
    });
    return (!tended_.empty() && serve_tended()) || moved;
  }

  // Makes the next poll check the mailbox of `pe`, or every mailbox, whatever the doorbells say.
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

  // These three are thread-safe. The bell is rung whenever a record is held back.
  uint64_t polls() const noexcept { return polls_.get(); }
  uint64_t sends_held() const noexcept { return sends_held_.get(); }
  WakeWord& flusher_bell() noexcept { return flusher_bell_; }

 private:
  static constexpr int kPollsToWatch = 256;

  // A sender reads its mark with no fence after writing a record, so it may miss that the mark has
  // just been cleared. Watching a little longer makes that all but impossible.
  static constexpr int kPollsAfterClearing = 32;

  static constexpr unsigned kPollsPerLookInTurn = 16;

  // Visits each peer, and drops those for which `keep` returns false. The order does not matter.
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

  Peer& add_peer(int pe);
  void find_busy_mailboxes();
  void look_in_turn();
  void watch(Peer& peer);
  bool linger(const Peer& peer);
  void drain(Peer& peer, Addressee& addressee);

  State& state_;
  Doorbells doorbells_;
  std::vector<std::unique_ptr<Peer>> peers_;  // Null until there is traffic either way.
  std::vector<Peer*> watched_;
  std::vector<Peer*> tended_;  // Peers with unsent records, or that are under backpressure.
  Counter polls_;
  Counter sends_held_;
  WakeWord flusher_bell_{};
  int next_in_turn_ = 0;
  std::chrono::steady_clock::time_point last_turn_ = std::chrono::steady_clock::now();
};

}  // namespace pgas::am
