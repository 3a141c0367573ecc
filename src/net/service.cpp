// A worker's turns on the service thread. That thread polls in place of a program that computes or
// sleeps, and it does all that is too slow to do under the lock: connecting, and registering.
#include <algorithm>

#include "net/worker.hpp"

namespace pgas::net {
namespace {

using namespace std::chrono_literals;

// Sleeping on a driver's descriptor would cost every message a wake-up. So while the program polls,
// the service thread only looks this often whether it still does.
constexpr auto kTick = 2ms;
constexpr uint64_t kPollsInAnAttendedTick = 8;

// While anything is stalled, or after an error. Only the second depends on it.
constexpr auto kSlowTick = 50ms;

constexpr int kRoundsAtATime = 16;

}  // namespace

// The program may never call again, so what it leaves must not depend on that.
Worker::Lock::~Lock() {
  Worker& worker = worker_;
  if (std::exchange(worker.left_work_, false) && worker.has_work()) {
    worker.had_work_.store(true, std::memory_order_relaxed);
    if (worker.watch_ != Watch::kClock) {
      worker.watch_ = Watch::kClock;
      worker.shared_.service_wakeup.signal();
    }
  }
  if (worker.finished_regions_.empty()) [[likely]] {
    worker.mutex_.unlock();
    return;
  }
  const auto regions = std::exchange(worker.finished_regions_, {});
  worker.mutex_.unlock();
}

bool Worker::has_work() const noexcept {
  return !stalled_.empty() || adapter_atomics_ > 0 || packs_due_.has_value() ||
         (posted_ > 0 && shared_.capabilities.needs_polling);
}

void Worker::hand_over() {
  handed_over_ = true;
  if (watch_ != Watch::kAllEvents) shared_.service_wakeup.signal();
}

void Worker::wake_service_for_slow_work() {
  if (!has_slow_work_.exchange(true)) shared_.service_wakeup.signal();
}

std::vector<int> Worker::descriptors() {
  const Lock lock = Lock::as_guest(*this);
  return driver_->descriptors();
}

Worker::Sleep Worker::serve(bool woken) {
  watch_ = Watch::kClock;
  if (has_slow_work_.exchange(false)) do_slow_work();
  const bool heartbeat = heartbeat_.is_due();
  const bool handed_over = handed_over_.exchange(false);
  const bool attended = app_is_polling() && !handed_over;
  const bool selective = shared_.capabilities.selective_events;
  if (attended && !heartbeat && !(selective && woken)) return {kTick, selective};

  const Lock lock = Lock::as_guest(*this);
  if (shared_.error || shared_.halted) return {kSlowTick, false};
  if (heartbeat) {
    for (auto& [pe, peer] : peers_) {
      if (peer.connection != nullptr) peer.connection->probe();
    }
  }
  const Sleep sleep = async_progress(attended, handed_over);
  left_work_ = false;
  return sleep;
}

// Where only urgent events wake the service thread, it need not tick unless work has been left.
bool Worker::app_is_polling() {
  const uint64_t before = std::exchange(polls_seen_, polls_.get());
  const bool had_work = had_work_.exchange(false, std::memory_order_relaxed);
  return polls_seen_ - before >= kPollsInAnAttendedTick &&
         (had_work || !shared_.capabilities.selective_events);
}

Worker::Sleep Worker::async_progress(bool attended, bool handed_over) {
  // It goes on looking while the program goes on packing, which then need not wake it each time.
  if (const auto now = Periodic::Clock::now(); packs_due_ && now >= *packs_due_) {
    packs_due_ = packing_.empty() ? std::nullopt : std::optional(now + Pack::kLongestHold);
    close_packs();
  }
  // A flood has no end, so let the program's threads in, and come back at once.
  int rounds = 0;
  for (; rounds < kRoundsAtATime && progress(); ++rounds) served_ = true;
  const bool all =
      !shared_.capabilities.selective_events || (!attended && (handed_over || has_work()));
  if (rounds == kRoundsAtATime || !driver_->arm(all)) {
    shared_.wake_word.wake();              // Arming may have polled.
    if (handed_over) handed_over_ = true;  // The sleeper has yet to be watched for.
    return {0ms, false};
  }
  if (attended) return {kTick, shared_.capabilities.selective_events};
  watch_ = all ? Watch::kAllEvents : Watch::kUrgentEvents;
  if (packs_due_) return {Pack::kLongestHold, true};
  return {has_work() ? kSlowTick : shared_.tuning.heartbeat, true};
}

void Worker::do_slow_work() {
  std::vector<int> pes;
  std::vector<std::pair<Peer*, Location>> keys;
  {
    const Lock lock = Lock::as_guest(*this);
    pes.swap(unconnected_);
    keys.swap(keys_wanted_);
  }
  for (const auto& [peer, where] : keys) {
    if (shared_.halted) return;
    const LocalRegions::Pointer region = shared_.regions.find_or_add(where);
    const Lock lock = Lock::as_guest(*this);
    give_key(*peer, *region);
    progress();
  }
  for (const int pe : pes) {
    if (shared_.error || shared_.halted) return;
    try {
      shared_.gate.pass([&] { driver_->connect(pe); });
    } catch (const Error& error) {
      on_peer_error(error.what());  // The peer may have finished the job and left meanwhile.
    }
  }
}

void Worker::on_connected(int pe, const std::function<Connection&()>& make) {
  const Lock lock = Lock::as_guest(*this);
  if (shared_.halted) return;
  // A peer may connect to this PE before this PE has anything for it.
  peers_.try_emplace(pe, pe, pool_).first->second.connection = &make();
  if (pe != shared_.job.pe) shared_.counters.connections.add();
  progress();
}

void Worker::on_peer_error(std::string cause) noexcept {
  shared_.error.note(std::move(cause), shared_.tuning.launchers_turn);
}

bool Worker::is_at_rest(bool all_sent) {
  if (!mutex_.try_lock_as_guest()) return false;
  const std::lock_guard lock(mutex_, std::adopt_lock);
  return !all_sent || shared_.error || (stalled_.empty() && posted_ == 0);
}

}  // namespace pgas::net
