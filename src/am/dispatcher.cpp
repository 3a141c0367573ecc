#include "am/dispatcher.hpp"

#include <utility>

#include "core/error.hpp"

namespace pgas::am {
namespace {

void* place_for(const Handler& handler, const pgas_message& message) {
  return handler.place != nullptr ? handler.place(&message, handler.user) : nullptr;
}

std::unique_ptr<std::byte[]> storage_for(const pgas_message& message) {
  std::unique_ptr<std::byte[]> storage(new (std::nothrow) std::byte[message.bytes]);
  if (!storage) {
    throw Error("no memory for a payload of {} bytes from the channel's PE {}", message.bytes,
                message.source);
  }
  return storage;
}

}  // namespace

Dispatcher::Dispatcher(pgas_channel channel, State& state, Gate& gate,
                       RendezvousReceiver& rendezvous_receiver, size_t& backlog)
    : channel_(channel),
      state_(state),
      gate_(gate),
      rendezvous_receiver_(rendezvous_receiver),
      backlog_(backlog) {}

int Dispatcher::add(const Handler& handler) {
  const int id = handler_count();
  handlers_[static_cast<size_t>(id)] = handler;
  handler_count_.store(id + 1, std::memory_order_release);
  return id;
}

void Dispatcher::set_aside(Peer& from, int rank, Bytes records) {
  if (latest_lane_ == nullptr || latest_lane_->from != &from) {
    latest_lane_ = &lanes_[from.pe];
    // Set only once, as a thread that runs handlers reads `from` and `rank` without the gate.
    if (latest_lane_->from == nullptr) {
      latest_lane_->from = &from;
      latest_lane_->rank = rank;
    }
  }
  Lane& lane = *latest_lane_;
  std::memcpy(lane.arrived.extend(records.size()), records.data(), records.size());
  backlog_ += records.size();
  if (!std::exchange(lane.waiting, true)) waiting_.push_back(&lane);
}

bool Dispatcher::run() {
  running_ = true;
  bool moved = false;
  this_run_.swap(waiting_);
  for (Lane* lane : this_run_) {
    // Another thread may pause the channel while a handler runs.
    if (!paused_) moved |= advance(*lane);
    lane->waiting = !lane->current.empty() || !lane->arrived.empty();
    if (lane->waiting) waiting_.push_back(lane);
  }
  this_run_.clear();
  running_ = false;
  return moved;
}

bool Dispatcher::advance(Lane& lane) {
  if (lane.current.empty()) std::swap(lane.current, lane.arrived);
  bool moved = false;
  while (!lane.current.empty()) {
    if (lane.current.front().kind() == Kind::kActive) {
      handle_small(lane);
    } else if (!handle_large(lane)) {
      break;
    }
    moved = true;
  }
  return moved;
}

// Handles all eager messages up to the next rendezvous, and unlocks the gate only once for them.
void Dispatcher::handle_small(Lane& lane) {
  const std::byte* first = lane.current.front().whole().data();
  const std::byte* end = first + lane.current.bytes();
  const std::byte* next = first;
  uint64_t messages = 0;
  for (const Callback callback(gate_); next != end && Record(next).kind() == Kind::kActive;) {
    const Record record(next);
    const Handler& handler = handlers_[record.head().key];
    const Bytes body = record.body();
    next += record.whole().size();
    ++messages;

    pgas_message message = message_of(lane, record, body.size());
    if (void* place = place_for(handler, message)) [[unlikely]] {
      copy_bytes(static_cast<std::byte*>(place), body);
      message.payload = place;
    } else {
      message.payload = body.data();
    }
    handler.handle(&message, handler.user);
  }
  retire(lane, messages, static_cast<size_t>(next - first));
}

// Returns false if the payload is still on its way.
bool Dispatcher::handle_large(Lane& lane) {
  const Record record = lane.current.front();
  const Handler& handler = handlers_[record.head().key];
  pgas_message message = message_of(lane, record, record.body_as<ReadyToSend>().bytes);
  Arrival& arrival = lane.arrival ? *lane.arrival : start_fetching(lane, handler, message);
  if (!arrival.fetched.done()) return false;

  message.payload = arrival.payload;
  {
    const Callback callback(gate_);
    handler.handle(&message, handler.user);
  }
  lane.arrival.reset();
  retire(lane, 1, record.whole().size());
  return true;
}

Dispatcher::Arrival& Dispatcher::start_fetching(Lane& lane, const Handler& handler,
                                                const pgas_message& message) {
  Arrival& arrival = lane.arrival.emplace();
  void* place = nullptr;
  {
    const Callback callback(gate_);
    place = place_for(handler, message);
  }
  if (place == nullptr) {
    arrival.storage = storage_for(message);
    place = arrival.storage.get();
  }
  arrival.payload = place;
  rendezvous_receiver_.fetch(*lane.from, lane.current.front().body_as<ReadyToSend>(),
                             {static_cast<std::byte*>(place), message.bytes}, arrival.fetched);
  rendezvous_receiver_.poll();
  return arrival;
}

void Dispatcher::retire(Lane& lane, uint64_t messages, size_t bytes) {
  lane.current.drop(bytes);
  backlog_ -= bytes;
  handled_.add(messages);
  state_.counters.handled.add(messages);
}

pgas_message Dispatcher::message_of(const Lane& lane, Record record, size_t bytes) const noexcept {
  return {.channel = channel_,
          .source = lane.rank,
          .id = static_cast<int>(record.head().key),
          .header = record.header().data(),
          .header_bytes = record.header().size(),
          .payload = nullptr,
          .bytes = bytes};
}

}  // namespace pgas::am
