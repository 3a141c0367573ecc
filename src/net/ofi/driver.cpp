#include "net/ofi/driver.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace pgas::ofi {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBatch = 32;
constexpr int kBatchesAtATime = 4;

// Where no event is to be expected, the service thread looks at growing intervals.
constexpr std::chrono::nanoseconds kShortestPause = 50us;
constexpr std::chrono::nanoseconds kLongestPause = 1ms;
constexpr std::chrono::nanoseconds kPauseForMissedEvents = 10ms;

// The error of an injected message or a receive names no peer. A sentinel or a probe soon will.
constexpr auto kTimeToNameThePeer = 5s;

}  // namespace

OfiDriver::OfiDriver(Endpoint& endpoint, int worker, Guards& guards, net::DriverEvents& events)
    : endpoint_(endpoint),
      guards_(guards),
      events_(events),
      transmitter_{endpoint, worker, events},
      timer_(File::adopt(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                         "create a timer")),
      pause_(kShortestPause) {
  for (Slot& slot : endpoint.slots().first(Endpoint::kReceives)) {
    slot.kind = Slot::Kind::kReceive;
    idle_receives_.push_back(&slot);
  }
  for (Slot& slot : endpoint.slots().subspan(Endpoint::kReceives)) {
    transmitter_.free_slots.push_back(&slot);
  }
  post_receives();
}

// What a provider has taken from the network and not yet reported raises no event. So this reads on
// while there is much. After a lone completion another look would only add to the latency.
bool OfiDriver::poll() {
  size_t count = read_batch();
  if (count == 0) return false;
  pause_ = kShortestPause;
  for (int batches = 1; count > 1 && batches < kBatchesAtATime; ++batches) count = read_batch();
  if (count > 1 && std::exchange(relies_on_descriptor_, false)) wake_after(kLongestPause);
  return true;
}

size_t OfiDriver::read_batch() {
  std::array<fi_cq_msg_entry, kBatch> batch;
  const ssize_t status = fi_cq_read(endpoint_.queue(), batch.data(), batch.size());
  const auto count = static_cast<size_t>(std::max<ssize_t>(status, 0));
  for (const fi_cq_msg_entry& entry : std::span(batch).first(count)) {
    Slot& slot = *static_cast<Slot*>(entry.op_context);
    slot.kind == Slot::Kind::kReceive ? on_receive(slot, entry.len)
                                      : slot.connection->on_completion(slot);
  }
  if (status == -FI_EAVAIL) {
    take_error();
  } else if (status < 0 && status != -FI_EAGAIN && status != -FI_EINTR) {
    events_.on_peer_error("libfabric cannot read its completions: " + describe_error(-status));
  }
  if (!idle_receives_.empty()) post_receives();
  return count;
}

void OfiDriver::take_error() {
  fi_cq_err_entry entry{};
  if (fi_cq_readerr(endpoint_.queue(), &entry, 0) != 1) return;
  const int error = std::max(std::abs(entry.err), 1);
  Slot* slot = static_cast<Slot*>(entry.op_context);
  if (slot != nullptr && slot->kind != Slot::Kind::kReceive) {
    return slot->connection->on_failure(describe_error(error));
  }
  if (slot != nullptr) idle_receives_.push_back(slot);
  if (slot != nullptr && error == FI_ETRUNC) return;  // No PE sends that much.
  error_of_no_peer_ = error;
  wake_after(kShortestPause);
}

void OfiDriver::on_receive(Slot& receive, size_t bytes) noexcept {
  const std::span message = endpoint_.buffer_of(receive).first(bytes);
  const auto& header = *reinterpret_cast<const net::Header*>(message.data());
  if (bytes >= sizeof header && header.secret == guards_.secret) {
    events_.on_message(header, message.subspan(sizeof header));
  }
  idle_receives_.push_back(&receive);
}

void OfiDriver::post_receives() {
  for (; !idle_receives_.empty(); idle_receives_.pop_back()) {
    Slot& receive = *idle_receives_.back();
    const std::span buffer = endpoint_.buffer_of(receive);
    const ssize_t status = fi_recv(endpoint_.get(), buffer.data(), buffer.size(),
                                   endpoint_.own_descriptor(), FI_ADDR_UNSPEC, &receive);
    if (status == 0) continue;
    if (status != -FI_EAGAIN) {
      events_.on_peer_error("libfabric cannot post a receive: " + describe_error(-status));
    } else if (std::exchange(relies_on_descriptor_, false)) {
      wake_after(kShortestPause);
    }
    return;
  }
}

bool OfiDriver::arm(bool /*all*/) {
  if (!endpoint_.try_wait()) return false;
  const bool was_refused = std::exchange(transmitter_.was_refused, false);
  relies_on_descriptor_ = false;
  if (was_refused || !idle_receives_.empty() || !endpoint_.wait_descriptor()) {
    wake_after(std::exchange(pause_, std::min(2 * pause_, kLongestPause)));
  } else if (endpoint_.modes().provider.misses_events) {
    wake_after(kPauseForMissedEvents);
  } else {
    relies_on_descriptor_ = true;
  }
  return true;
}

void OfiDriver::wake_after(std::chrono::nanoseconds pause) const noexcept {
  const itimerspec once{{}, {0, pause.count()}};
  timerfd_settime(timer_.get(), 0, &once, nullptr);
}

void OfiDriver::connect(int pe, const net::Address& address) {
  const auto peer = entry_for<WorkerAddress>(transmitter_.worker, address, pe);
  if (guards_.sentinels) {
    const auto host = IpAddress::of(reinterpret_cast<const sockaddr*>(peer.name.data()));
    guards_.sentinels->watch(pe, host.value(), static_cast<uint16_t>(peer.sentinel_port));
  }
  events_.on_connected(
      pe, [&]() -> net::Connection& { return connections_.emplace_back(transmitter_, pe, peer); });
}

// The engine does not watch the first while the program polls. So where the provider has no
// descriptor, the timer takes that place, and then disturbs nobody.
std::vector<int> OfiDriver::descriptors() {
  const std::optional<int> provided = endpoint_.wait_descriptor();
  return {provided.value_or(timer_.get()), provided ? timer_.get() : -1,
          guards_.sentinels && transmitter_.worker == 0 ? guards_.sentinels->descriptor() : -1};
}

std::chrono::milliseconds OfiDriver::handle_events(std::span<const pollfd> descriptors) {
  if (uint64_t expiries = 0; descriptors[1].revents != 0) {
    std::ignore = read(timer_.get(), &expiries, sizeof expiries);
  }
  if (guards_.filter) guards_.filter->check();
  try {
    if (guards_.sentinels && descriptors[2].revents != 0) guards_.sentinels->check();
  } catch (const Error& loss) {
    events_.on_peer_error(loss.what());
  }
  const int error = error_of_no_peer_;
  if (error == 0) return std::chrono::milliseconds::max();
  const auto now = std::chrono::steady_clock::now();
  if (!error_seen_at_) error_seen_at_ = now;
  if (now - *error_seen_at_ >= kTimeToNameThePeer) {
    events_.on_peer_error(fmt::format(
        "a message has been lost ({}); a PE has died, or the network no longer reaches it",
        describe_error(error)));
  }
  return 1s;
}

}  // namespace pgas::ofi
