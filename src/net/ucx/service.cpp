// The network's service thread.
#include <poll.h>

#include <array>

#include "net/ucx/network.hpp"

namespace pgas::ucx {
namespace {

// Sleeping on UCX's descriptor would cost every message a wake-up. So while the program polls, the
// thread only looks this often whether it still does.
constexpr int kTickMilliseconds = 2;
constexpr uint64_t kPollsInAnAttendedTick = 8;

constexpr int kAfterALossMilliseconds = 50;
constexpr int kRoundsAtATime = 16;

}  // namespace

void UcxNetwork::serve(const std::stop_token& stop) {
  const std::stop_callback wake_on_stop(stop, [this] { alarm_.ring(); });
  try {
    std::array<pollfd, 2> events{{{alarm_.descriptor(), POLLIN, 0}, {-1, POLLIN, 0}}};
    {
      const std::lock_guard lock(mutex_);
      succeed(ucp_worker_get_efd(station_.worker.get(), &events[1].fd), "give a descriptor");
      watched_hosts_.insert(host_.host_of(host_.pe));
    }
    for (bool rung = true; !stop.stop_requested(); rung = events[0].revents != 0) {
      standing_in_ = false;
      if (rung) {
        alarm_.silence();
        connect_new_links(stop);
      }
      if (is_attended()) {
        ::poll(events.data(), 1, kTickMilliseconds);
      } else {
        const int milliseconds = stand_in();
        ::poll(events.data(), standing_in_ ? 2 : 1, milliseconds);
      }
    }
  } catch (const std::exception& error) {
    host_.fail(error.what());
  }
}

// Hearing from a peer also leads here, so the peer may have finished the job and left meanwhile.
void UcxNetwork::connect_new_links(const std::stop_token& stop) try {
  std::unique_lock lock(mutex_);
  for (const int pe : links_.take_unconnected()) {
    if (stop.stop_requested()) return;
    lock.unlock();
    const NetworkAddress address = host_.address_of(pe);
    const bool new_host = watched_hosts_.insert(host_.host_of(pe)).second;
    lock.lock();
    if (halted_) return;
    links_.to(pe, station_).connect(address, new_host);
  }
} catch (const Error&) {
  if (!net::is_stopped_soon(stop)) throw;
}

// A heartbeat that is due makes the thread take a turn, even if the program polls all the time.
bool UcxNetwork::is_attended() {
  const uint64_t before = std::exchange(polls_seen_, polls_.get());
  const uint64_t polls = polls_seen_ - before;
  const bool sleeper = sleeper_.exchange(false);
  if (!heartbeat_.is_due()) return polls >= kPollsInAnAttendedTick && !sleeper;
  const std::lock_guard lock(mutex_);
  if (station_.worker.preamble().has_fabric && !halted_) {
    for (auto& [pe, link] : links_.all()) link.beat();
  }
  return false;
}

// Returns how long it may sleep.
int UcxNetwork::stand_in() {
  const std::lock_guard lock(mutex_);
  if (halted_) return kAfterALossMilliseconds;
  loss_.throw_if_ripe();
  if (loss_) return kAfterALossMilliseconds;
  send_overdue_bundles();
  // A flood has no end, so let the program's threads in, and come back at once.
  for (int rounds = 0; progress(); ++rounds) {
    served_ = true;
    if (rounds == kRoundsAtATime) return 0;
  }
  const ucs_status_t armed = ucp_worker_arm(station_.worker.get());
  if (armed == UCS_ERR_BUSY) return 0;
  succeed(armed, "wait for traffic");
  station_.left_unfinished = false;
  standing_in_ = true;
  return static_cast<int>((bundles_due_ ? kLongestHold : net::Heartbeat::kPeriod).count());
}

// It goes on looking while the program goes on bundling, which then need not wake it each time.
void UcxNetwork::send_overdue_bundles() {
  if (!bundles_due_ || net::Clock::now() < *bundles_due_) return;
  bundles_due_ =
      station_.bundling.empty() ? std::nullopt : std::optional(net::Clock::now() + kLongestHold);
  station_.send_bundles();
}

}  // namespace pgas::ucx
