// A worker's turns on the service thread. That thread polls in place of a program that computes or
// sleeps, and it does all that is too slow to do under the lock: connecting, and registering.
#include <algorithm>

#include "net/worker.hpp"

namespace pgas::net {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = Attendance::kTick;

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
  return !stalled_.empty() || adapter_atomics_ > 0 ||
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
  std::vector<int> all = driver_->descriptors();
  all.front() = traffic_.descriptor();
  return all;
}

void Worker::take_over() {
  if (!mutex_.try_lock()) return;
  const Lock lock(*this, std::adopt_lock);
  has_traffic_.store(false, std::memory_order_relaxed);
  stop_listening();
}

// The program will poll. The service thread must tick, in case the program does not keep that up.
void Worker::stop_listening() {
  attendance_.note_polls_to_come();
  if (!listens_) return;
  listen(false);
  had_work_.store(true, std::memory_order_relaxed);
  if (watch_.exchange(Watch::kClock) != Watch::kClock) shared_.service_wakeup.signal();
}

// The thread that fills packs also serves those that arrive, so that no other has to step in.
void Worker::poll_between_packs() {
  stop_listening();
  progress_in_passing();
  attendance_.note_leaving(Clock::now());
}

void Worker::wait_ends() {
  if (holds_for_this_thread()) return;  // It has waited for room, and its burst goes on.
  // Either the next line sees that the service thread has stopped listening, or that sees this.
  listens_.load(std::memory_order_relaxed) ? attendance_.note_leaving()
                                           : attendance_.note_leaving(Clock::now());
  if (listens_ || !attendance_.wants_handover()) return;
  if (!mutex_.try_lock()) return hand_over();
  const Lock lock(*this, std::adopt_lock);
  attendance_.note_handover();
  // An event since the driver was armed has left its descriptor readable, so none is lost.
  is_armed_ ? listen(true) : hand_over();
}

void Worker::listen(bool on) {
  if (listens_.exchange(on) != on) traffic_.turn(on);
}

Worker::Sleep Worker::serve(bool woken) {
  watch_ = Watch::kClock;
  if (has_slow_work_.exchange(false)) do_slow_work();
  const bool heartbeat = heartbeat_.is_due();
  const bool handed_over = handed_over_.exchange(false);
  const Clock::time_point now = Clock::now();
  const Attendance::Look look = attendance_.look(now, listens_, mutex_.is_owner_inside());
  // Where only urgent events wake this thread, it need not tick unless there are some, or work.
  if (had_work_.exchange(false, std::memory_order_relaxed)) work_seen_at_ = now;
  const bool ticks = look.has_polled && !handed_over &&
                     (!shared_.capabilities.selective_events || now - work_seen_at_ < kTick);
  const bool attended = ticks && look.attends;
  const bool is_settled = attended || (ticks && listens_ && is_armed_);
  if (is_settled && !heartbeat && !woken && now < held_until_.load()) return sleep_for(kTick);

  const Lock lock = Lock::as_guest(*this);
  if (shared_.error || shared_.halted) return {kSlowTick, false};
  if (woken) mutex_.expect_guests();
  if (heartbeat) probe_hosts();
  const uint64_t urgent_before = urgent_messages_;
  const Sleep sleep = async_progress(attended, ticks && !woken, handed_over);
  if (look.left_unseen && urgent_messages_ != urgent_before) attendance_.note_neglect();
  left_work_ = false;
  return sleep;
}

Worker::Sleep Worker::async_progress(bool attended, bool keeps_ticking, bool handed_over) {
  send_due_packs();
  // A flood has no end, so let the program's threads in, and come back at once.
  bool is_idle = false;
  for (int rounds = 1; !(is_idle = !progress()); ++rounds) {
    served_ = true;
    if (rounds == kRoundsAtATime || mutex_.is_wanted()) break;
  }
  const bool all =
      !shared_.capabilities.selective_events || (!attended && (handed_over || has_work()));
  is_armed_ = is_idle && driver_->arm(all);
  listen(!attended);
  if (attendance_.wants_handover()) listen(true);  // A wait has ended meanwhile.
  if (!is_armed_) {
    shared_.wake_word.wake();              // Arming may have polled.
    if (handed_over) handed_over_ = true;  // The sleeper has yet to be watched for.
    return {0ms, false};
  }
  // A program that will wait again soon then need not wake this thread to have it tick.
  if (attended || keeps_ticking) return sleep_for(kTick);
  watch_ = all ? Watch::kAllEvents : Watch::kUrgentEvents;
  return sleep_for(has_work() ? kSlowTick : shared_.tuning.heartbeat);
}

// Those that are nearly due leave too, which spares a wake-up for each.
void Worker::send_due_packs() {
  if (const auto now = Clock::now(); now >= held_until_.load())
    send_held(now + shared_.tuning.hold / 2);
}

// No longer than until a pack is due. While packs keep coming it wakes as if one were open, and
// then the next need not wake it.
Worker::Sleep Worker::sleep_for(std::chrono::nanoseconds longest) {
  const Clock::time_point now = Clock::now();
  longest = std::min(longest, latest_hold_.exchange(Clock::duration::max()));
  // Either hold_until() sees this, or the next line sees what that has stored.
  wakes_by_ = now + longest;
  return {std::clamp(held_until_.load() - now, 0ns, longest)};
}

void Worker::do_slow_work() {
  std::vector<std::pair<int, Address>> pes;
  std::vector<std::pair<Peer*, Location>> keys;
  {
    const Lock lock = Lock::as_guest(*this);
    pes.swap(unconnected_);
    keys.swap(keys_wanted_);
  }
  for (const auto& [peer, where] : keys) {
    if (shared_.halted) return;
    shared_.regions.find_or_add(where);
    const Lock lock = Lock::as_guest(*this);
    answer_key_request(*peer, where);
    send_due_packs();
    progress();
  }
  for (const auto& found : pes) {
    if (shared_.error || shared_.halted) return;
    if (Clock::now() >= held_until_.load()) {
      const Lock lock = Lock::as_guest(*this);
      send_due_packs();
    }
    try {
      shared_.gate.pass([&] { driver_->connect(found.first, found.second); });
    } catch (const Error& error) {
      on_peer_error(error.what());  // The peer may have finished the job and left meanwhile.
    }
  }
}

void Worker::on_peer_error(std::string cause) noexcept {
  shared_.error.note(std::move(cause), shared_.tuning.launchers_turn);
}

bool Worker::is_at_rest(bool all_sent) {
  if (!mutex_.try_lock_as_guest()) return false;
  const std::lock_guard lock(mutex_, std::adopt_lock);
  return !all_sent || shared_.error ||
         (stalled_.empty() && held_until_.load() == kNever && posted_ == 0);
}

}  // namespace pgas::net
