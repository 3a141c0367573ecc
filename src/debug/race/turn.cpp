#include "debug/race/turn.hpp"

#include <pthread.h>

namespace pgas::debug::race {
namespace {

using enum Access::Kind;
using Keeping = History::Keeping;

// PEs that log to each other also read each other's logs, and so need no third core for it.
constexpr size_t kLoggedPerReceive = 512;

Interval own_stack() noexcept {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* start = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &start, &bytes);
  pthread_attr_destroy(&attributes);
  // With no limit, the main thread's stack seems to reach down to other memory.
  const Interval all = interval_of(start, bytes);
  return {all.end - std::min(bytes, kGiB), all.end};
}

}  // namespace

Turn::Turn() : lock_(Detector::mutex_), detector_(Detector::running_) {
  ThreadState::is_busy = true;
}

bool Turn::begin(Newcomer newcomer) {
  thread_ = newcomer == Newcomer::kIgnored ? ThreadState::find() : ThreadState::find_or_make();
  if (thread_ == nullptr) return false;
  if (thread_->detector != detector_->number_) {
    if (newcomer == Newcomer::kIgnored && !thread_->has_unjudged_accesses()) return false;
    if (std::exchange(thread_->detector, detector_->number_) != 0) thread_->runs.close().clear();
    thread_->timeline = &timelines().add();
    thread_->open_calls.clear();
    timeline().stack = own_stack();
    detector_->history_.forget(timeline().stack);
    if (newcomer != Newcomer::kExpected) timelines().admit_a_stranger(timeline());
  }
  timelines().before_a_turn(timeline());
  if (thread_->has_unjudged_accesses()) judge_loads_and_stores();
  return true;
}

void Turn::end() {
  timelines().after_a_turn(timeline());
  if (!detector_->streams_.send())
    wait_until(Handlers::kHold, [&] { return detector_->streams_.send(); });
}

void Turn::fail(const std::exception& error) const {
  const CallFrame* frame = CallFrame::current();
  detector_->parts_.fail(frame != nullptr ? frame->call() : "--race", error.what());
  __builtin_unreachable();
}

// The lock is held whenever `ready` is called, and on return. Only a thread that the program has
// failed to end before its finalize can find that the detector has stopped.
template <class Ready>
void Turn::wait_until(Handlers handlers, Ready ready) {
  const auto enter = [&] {
    while_locked_.emplace();
    lock_.lock();
    ThreadState::is_busy = true;
  };
  const auto leave = [&] {
    ThreadState::is_busy = false;
    lock_.unlock();
    while_locked_.reset();
  };
  const auto look = [&] {
    if (!Detector::is_running()) return true;
    peers().receive();
    detector_->streams_.send();
    return ready();
  };
  if (look()) return;
  ++Detector::waiting_turns_;
  leave();
  const auto look_in_turn = [&] {
    enter();
    const bool done = look();
    leave();
    return done;
  };
  Waiter& waiter = detector_->parts_.router.waiter();
  handlers == Handlers::kRun ? waiter.until(look_in_turn) : waiter.poll_until(look_in_turn);
  enter();
  --Detector::waiting_turns_;
}

Clock Turn::await(const Correspondent& from, Handlers handlers) {
  Clock posted;
  wait_until(handlers, [&] { return peers().take(from, from.label.number, posted); });
  return posted;
}

void Turn::judge_loads_and_stores() {
  if (const auto load = std::exchange(thread_->volatile_load, std::nullopt)) {
    watch(load->word, {.kind = kWatch, .role = Access::Role::kProgram, .site = load->site});
    if (timelines().has_several()) timeline().acquire(timelines().object_at(load->word.start));
  }
  std::vector<pgas_race_run>& runs = thread_->runs.close();
  // The runs of one site share an event.
  std::ranges::stable_sort(runs, {}, &pgas_race_run::origin);
  for (const pgas_race_run& run : runs) touch({run.start, run.end}, Runs::access_of(run));
  runs.clear();
}

Access Turn::stamp(Access access) const {
  access.thread = timeline().id();
  access.is_intended = timeline().intended_depth > 0;
  access.follows_shmem_ptr = detector_->has_given_a_pointer_;
  access.time = timeline().time_for(access);
  return access;
}

EventPointer Turn::own_event(const Access& access) {
  EventPointer& latest = detector_->latest_own_event_;
  const auto& snapshot = timeline().snapshot();
  if (!latest || static_cast<const Access&>(*latest) != access || latest->snapshot != snapshot)
    latest = std::make_shared<Event>(access, snapshot, peers().lamport());
  return latest;
}

void Turn::log(const Range& range, const Access& access) {
  if (range.pe != pe()) {
    peers().log(range, access, timeline().snapshot());
  } else if (!access.has_signal) {
    detector_->judge(range.start, range.bytes, own_event(access));
  } else {
    if (access.is_atomic()) detector_->own_landing_ = detector_->next_landing(range.start);
    auto event = std::make_shared<Event>(access, timeline().snapshot(), peers().lamport());
    event->landing = detector_->own_landing_;
    detector_->judge(range.start, range.bytes, event);
  }
  if (++detector_->logged_ % kLoggedPerReceive == 0) peers().receive();
}

void Turn::touch(Interval bytes, Access access) {
  if (const auto range = objects().at_a_neighbour(bytes)) {
    if (access.site >= Sites::kMostSites) access.site = sites().published(access.site);
    return log(*range, stamp(access));
  }
  judge_own(bytes, access);
}

// Private memory is freed and used again unseen, except on stacks. So elsewhere an access counts
// only against a transfer that started before it, and that no quiet has completed yet.
void Turn::judge_own(Interval bytes, const Access& access) {
  History& history = detector_->history_;
  const bool is_followed = objects().is_shared(bytes.start) ||
                           (timelines().has_several() && timelines().is_on_a_stack(bytes.start));
  const Keeping keeping = is_followed || access.is_open ? Keeping::kKeep : Keeping::kCompareOnly;
  if (keeping == Keeping::kCompareOnly && !history.may_have(bytes)) return;
  const EventPointer event = own_event(stamp(access));
  for (const History::Clash& clash : history.add(bytes, event, keeping)) {
    const Event& earlier = *clash.earlier;
    if (is_followed || (earlier.is_open && starts_before(earlier, *event, &Times::maybe) &&
                        !is_complete(earlier, detector_->completed_, &Times::maybe))) {
      detector_->reporter_.report(clash, *event);
    }
  }
}

void Turn::forget(Interval bytes) {
  peers().receive();
  detector_->history_.forget(bytes);
  detector_->reporter_.unmark(bytes);
}

void Turn::give_pointer_to(int pe) const {
  objects().add_neighbour(pe);
  detector_->has_given_a_pointer_ |=
      pe != this->pe() && detector_->parts_.router.on_this_node(pe) && !Detector::is_instrumented;
}

void Turn::observe(std::span<const Range> words) {
  std::vector<Correspondent> answers;
  for (const Range& word : words) {
    if (word.pe != pe()) {
      answers.push_back(peers().query(word));
    } else {
      observe(objects().own(word.start, word.bytes));
    }
  }
  for (const Correspondent& owner : answers) acquire(await(owner));
}

void Turn::observe(Interval word) {
  if (const auto range = objects().at_a_neighbour(word)) return observe({&*range, 1});
  peers().receive();
  if (timeline().learn([&](Clock& clock) {
        return detector_->history_.observe(word, History::Observer::kOwner, clock);
      })) {
    peers().advance_past(timeline().clock());
    peers().receive();
  }
}

void Turn::watch(Interval word, const Access& access) {
  if (!objects().is_shared(word.start) && !objects().at_a_neighbour(word)) return;
  observe(word);
  touch(word, access);
}

// The accesses that we now follow are judged before any of ours.
void Turn::acquire(const Clock& clock) {
  if (!timeline().acquire(clock)) return;
  peers().advance_past(clock);
  peers().receive();
}

void Turn::complete(Lane lane, int target) const {
  timeline().establish(Key::Fact::kComplete, lane, target);
  for (const auto& [key, times, site] : timeline().clock().entries_of(pe())) {
    if (key.lane() == lane) detector_->completed_.raise(key, times);
  }
}

void Turn::complete(const Access& started) const {
  const Key key(started.thread, Key::Fact::kComplete, started.request);
  timeline().learn([&](Clock& clock) { return clock.raise(key, {started.time, started.time}); });
  detector_->completed_.raise(key, {started.time, started.time});
}

}  // namespace pgas::debug::race
