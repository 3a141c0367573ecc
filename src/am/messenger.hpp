#pragma once

#include <pgas/am.h>

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "am/channel.hpp"
#include "am/gate.hpp"
#include "am/mailbox/peer_table.hpp"
#include "am/rendezvous/receiver.hpp"
#include "am/rendezvous/sender.hpp"
#include "coll/teams.hpp"

namespace pgas::am {

// One PE's messaging. While it exists, every wait of the PE moves messages along.
//
// Arguments have been checked, and a call that runs handlers does not come from one.
class Messenger final : public ProgressSource, public coll::StepTransport, PeerTable::Addressee {
 public:
  Messenger(Router& router, coll::Teams& teams, const Layout& layout, Counters& counters,
            bool threaded);
  Messenger(const Messenger&) = delete;
  Messenger& operator=(const Messenger&) = delete;
  ~Messenger() = default;

  void admit_threads() noexcept { gate_.admit_threads(); }
  bool threaded() const noexcept { return gate_.threaded(); }

  // ---- Progress, in engine.cpp ----

  bool poll() override;
  bool dispatch() override;

  // For a thread of the library: runs only the handlers that may run there.
  bool dispatch_in_background();
  // The same, but it leaves the network to a program that polls it.
  bool run_background_handlers();
  // How often waits and tests have called poll() and dispatch().
  uint64_t polls() const noexcept { return polls_.get(); }
  uint64_t dispatches() const noexcept { return dispatches_.get(); }

  // For the flusher, which may be beside any thread. Returns whether nothing is left to send.
  bool flush_unattended();
  PeerTable& peer_table() noexcept { return peer_table_; }

  // Takes in all that `pe` has sent so far, even if another thread is polling.
  void catch_up_with(int pe) override;

  // Looks at every mailbox. The result is empty if a handler is running or a payload is being read,
  // and otherwise stays the same for as long as nothing moves.
  std::optional<uint64_t> moves_if_idle();

  // Returns how many of the channel's handlers this call ran.
  uint64_t progress(Channel& channel, std::chrono::nanoseconds timeout);

  // ---- Channels, in channels.cpp. All but the first three are collective. ----

  Channel* find(pgas_channel handle) const noexcept {
    const auto number = reinterpret_cast<uintptr_t>(handle);
    return number - 1 < channels_.size() - 1 ? channels_[number].get() : nullptr;
  }

  // The library's, for tagged messages among all PEs. It is always open, and has no handle.
  Channel& own_channel() const noexcept { return *channels_[coll::Teams::kWorldSlot]; }

  bool has_open_channels();

  pgas_status open(coll::Team& team, unsigned flags, pgas_channel& handle);
  pgas_status add_handler(Channel& channel, const Handler& handler, int& id);
  void barrier(Channel& channel);
  void close(Channel& channel);

  // `admit` is called once, when a channel opens or a neighbour is first asked to read this
  // process's memory.
  void before_neighbours_read(void (*admit)()) noexcept { state_.admit_neighbours = admit; }

  // Tells of the tagged messages that a channel still has when it closes.
  using UnreceivedCallback = void (*)(size_t messages, const pgas_receipt& first);
  void report_unreceived_to(UnreceivedCallback callback) noexcept { on_unreceived_ = callback; }

  // For finalize, over the world, so also for PEs that have no engine: closes every channel.
  // `await_senders` returns once nothing but a handler may send.
  static void close_all(Messenger* messenger, coll::Team& world,
                        const std::function<void()>& await_senders = nullptr);

  // ---- Messages, in sends.cpp ----

  // What a send does if it cannot leave at once, or if its payload must be lent.
  enum class BlockingMode {
    kWait,
    kCopy,
    kRefuse,  // Where there is no credit. It lends a copy.
  };

  // `draft` is an active or a tagged message, with its payload as the body.
  pgas_status send(Channel& channel, int rank, const SendDescriptor& message,
                   BlockingMode blocking);

  // The fast path, which calls nothing: a message of short parts that can go straight into a ring.
  [[gnu::always_inline]] bool try_short_send(Channel& channel, int rank,
                                             const SendDescriptor& message) noexcept {
    if (threaded() || message.body.size() > state_.layout.eager_limit) [[unlikely]]
      return false;
    if (!gate_.try_lock_biased()) [[unlikely]]
      return false;
    const bool sent = peer_table_.try_send(channel.members.pe(rank), message, channel.flush_mode);
    if (sent) [[likely]]
      count_sent(channel, message.kind);
    gate_.unlock_biased();
    return sent;
  }

  // Both complete one of the request's pending operations, unless they fail.
  pgas_status start_send(Channel& channel, int rank, const SendDescriptor& message,
                         Request& request);
  void start_receive(Channel& channel, const Pattern& pattern, std::span<std::byte> room,
                     Request& request);

  // The steps of collectives are tagged messages on the library's own channel.
  void send_step(int pe, uint64_t tag, Bytes bytes, bool may_run_ahead, Request& request) override;
  void receive_step(const Pattern& from, std::span<std::byte> room, Request& request) override {
    start_receive(own_channel(), from, room, request);
  }

  std::optional<pgas_receipt> probe(Channel& channel, const Pattern& pattern);

  // Withdraws an unmatched receive. Returns false for any other request.
  bool cancel(Request& request);

  class Invitation;
  class NoInvitation;

 private:
  void take(Peer& sender, Record record, Bytes run) override;
  template <class Wanted>
  bool poll_and_run(Wanted wanted);
  bool move_messages();
  Waiter& waiter() const noexcept { return state_.router.waiter(); }

  coll::Team::Values traffic(const Channel* only);
  template <class Action>
  void between_messages(Channel& channel, Action action);

  pgas_status accept(Channel& channel, Peer& to, const SendDescriptor& message, Request* request,
                     bool waits = false);
  void send_eagerly(Peer& to, const SendDescriptor& message, SendRing::FlushMode flush_mode,
                    Request* request);
  bool needs_rendezvous(const Peer& to, const SendDescriptor& message) const noexcept;
  bool refuses(const Channel& channel, Peer& to, const SendDescriptor& message);

  void count_sent(Channel& channel, Kind kind) noexcept {
    if (kind == Kind::kTagged) {
      ++channel.tagged_sent;
    } else {
      ++channel.active_sent;
      state_.counters.sent.add();
    }
  }

  State state_;
  coll::Teams& teams_;
  UnreceivedCallback on_unreceived_ = nullptr;
  Gate gate_;
  PeerTable peer_table_;
  RendezvousSender rendezvous_sender_;
  RendezvousReceiver rendezvous_receiver_;
  std::vector<Channel*> open_;
  std::vector<Channel*> with_work_;  // Those that have active messages to handle.
  int dispatching_ = 0;              // How many threads are running handlers.
  uint64_t moves_ = 0;
  Counter polls_;  // Threads may lose each other's additions to these two, which does no harm.
  Counter dispatches_;
  std::array<std::unique_ptr<Channel>, coll::kMaxTeams> channels_;
};

// While it lives, this thread's waits also run an explicit channel's handlers, and count how many
// of the channel's they ran. An invitation to no channel in particular is one to all.
class Messenger::Invitation {
 public:
  explicit Invitation(const Channel* channel) noexcept
      : channel_(channel), outer_(std::exchange(current_, this)) {}
  Invitation(const Invitation&) = delete;
  Invitation& operator=(const Invitation&) = delete;
  ~Invitation() { current_ = outer_; }

  // Null if this thread has not invited `channel`.
  static Invitation* to(const Channel& channel) noexcept {
    Invitation* own = current_;
    return own != nullptr && (own->channel_ == &channel || own->channel_ == nullptr) ? own
                                                                                     : nullptr;
  }

  uint64_t handled = 0;

 private:
  friend NoInvitation;

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Invitation* current_ =
      nullptr;

  const Channel* channel_;
  Invitation* outer_;
};

// Sets this thread's invitations aside while it runs another task.
class Messenger::NoInvitation {
 public:
  NoInvitation() noexcept : outer_(std::exchange(Invitation::current_, nullptr)) {}
  NoInvitation(const NoInvitation&) = delete;
  NoInvitation& operator=(const NoInvitation&) = delete;
  ~NoInvitation() { Invitation::current_ = outer_; }

 private:
  Invitation* outer_;
};

}  // namespace pgas::am
