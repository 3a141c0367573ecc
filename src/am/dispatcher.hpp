#pragma once

#include <pgas/am.h>

#include <atomic>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "am/gate.hpp"
#include "am/mailbox/record_queue.hpp"
#include "am/rendezvous/receiver.hpp"

namespace pgas::am {

struct Handler {
  pgas_handler handle;
  pgas_placer place;
  void* user;
};

// Runs one channel's handlers: one at a time, and in order for each sender.
//
// Every record is copied out of its ring first. So a slow handler holds no credit, and nothing that
// a handler calls can disturb the message that it is looking at.
class Dispatcher {
 public:
  static constexpr int kMaxHandlers = 4096;

  // Waiting messages count towards `backlog`.
  Dispatcher(pgas_channel channel, State& state, Gate& gate,
             RendezvousReceiver& rendezvous_receiver, size_t& backlog);

  // Thread-safe.
  int handler_count() const noexcept { return handler_count_.load(std::memory_order_acquire); }
  int add(const Handler& handler);

  // `records` are whole active messages.
  void set_aside(Peer& from, int rank, Bytes records);

  bool has_work() const noexcept { return !waiting_.empty() && !running_ && !paused_; }
  bool is_idle() const noexcept { return waiting_.empty() && !running_; }
  void pause(bool paused) noexcept { paused_ = paused; }
  uint64_t handled() const noexcept { return handled_.get(); }

  // Call this with the gate held, and only if has_work(). Returns whether anything moved.
  bool run();

 private:
  // A large payload on its way in. Its sender's later messages wait behind it; others' do not.
  struct Arrival {
    Arrival() noexcept : fetched(1) {}

    Request fetched;
    const void* payload = nullptr;
    std::unique_ptr<std::byte[]> storage;  // Null if the handler's placer gave a buffer.
  };

  // One sender's messages. Polls add to `arrived`, so handlers work from `current`.
  struct Lane {
    Peer* from = nullptr;
    int rank = 0;
    bool waiting = false;
    RecordQueue arrived;
    RecordQueue current;
    std::optional<Arrival> arrival;
  };

  bool advance(Lane& lane);
  void handle_small(Lane& lane);
  bool handle_large(Lane& lane);
  Arrival& start_fetching(Lane& lane, const Handler& handler, const pgas_message& message);
  void retire(Lane& lane, uint64_t messages, size_t bytes);
  pgas_message message_of(const Lane& lane, Record record, size_t bytes) const noexcept;

  pgas_channel channel_;
  State& state_;
  Gate& gate_;
  RendezvousReceiver& rendezvous_receiver_;
  size_t& backlog_;

  // The array never moves, as handlers are looked up without the gate.
  std::unique_ptr<Handler[]> handlers_ = std::make_unique_for_overwrite<Handler[]>(kMaxHandlers);
  std::atomic<int> handler_count_ = 0;

  std::unordered_map<int, Lane> lanes_;
  Lane* latest_lane_ = nullptr;
  std::vector<Lane*> waiting_;
  std::vector<Lane*> this_run_;
  bool running_ = false;
  bool paused_ = false;
  Counter handled_;
};

}  // namespace pgas::am
