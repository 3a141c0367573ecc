// The order that messages make. A sender posts its clock ahead of each message.
#pragma once

#include <list>

#include "debug/race/turn.hpp"

namespace pgas::debug::race {

class Messages {
 public:
  // What a receive needs of its channel, which may be closed before the receive is waited for.
  struct Mailbox {
    explicit Mailbox(const am::Channel& channel)
        : members(channel.members), number(channel.number) {}

    coll::Members members;
    uint64_t number;
  };

  void send(Turn& turn, const Envelope& envelope);
  void count_as_sent(const Envelope& envelope);
  static void receive(Turn& turn, const Mailbox& mailbox, int rank, uint64_t tag);

  // Returns a handler that tells the detector, and then calls `handler`.
  am::Handler follow(Turn& turn, const am::Channel& channel, const am::Handler& handler);

  // Handlers and callbacks count as following each other, whichever threads run them.
  template <class Body>
  void run_as_a_handler(Body body) {
    Turn::take([&](Turn& turn) { follow_all_handlers(turn); }, Turn::Newcomer::kExpected);
    body();
    Turn::take([&](Turn& turn) { leave_to_handlers(turn); });
  }
  void follow_all_handlers(Turn& turn) { turn.acquire(handlers_); }
  void leave_to_handlers(Turn& turn) { handlers_.join(turn.timeline().release(0)); }

 private:
  struct Followed {
    Messages& messages;
    Mailbox mailbox;
    am::Handler handler;
  };
  struct Counts {
    uint64_t sent = 0;
    uint64_t handled = 0;
  };

  static void* place(const pgas_message* message, void* followed);
  static void handle(const pgas_message* message, void* followed);
  Counts& follow_sender(Turn& turn, const Mailbox& mailbox, int rank);

  std::map<std::pair<uint64_t, int>, Counts> active_;  // By channel and PE.
  std::map<uint64_t, std::list<Followed>> followed_;   // By channel.
  Clock handlers_;
};

}  // namespace pgas::debug::race
