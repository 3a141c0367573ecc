#include "debug/race/turn.hpp"

#include <pthread.h>

namespace pgas::debug::race {
namespace {

using enum Access::Kind;
using Keeping = History::Keeping;

// After so many ranges a turn sends them, which bounds what a strided transfer holds. It also reads
// what has come, so that PEs which log to each other need no further cores.
constexpr size_t kLoggedPerPause = 512;

// A stencil reads each element from several sites, and the history would keep only one of them.
constexpr size_t kRunsWorthTrimming = 64;

void trim_overlaps(Vector<pgas_race_run>& runs) {
  std::ranges::sort(runs, {}, &pgas_race_run::start);
  std::array<uintptr_t, 2> covered{};  // For reads, and for writes.
  for (pgas_race_run& run : runs) {
    uintptr_t& end = covered[Runs::access_of(run).writes() ? 1 : 0];
    run.start = std::max(run.start, end);
    end = std::max(run.end, end);
  }
  std::erase_if(runs, [](const pgas_race_run& run) { return run.start >= run.end; });
}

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

bool Turn::begin(Newcomer newcomer) {
  thread_ = ThreadState::find_or_make();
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
  send_all();
}

void Turn::send_all() {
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
  const auto look = [&] {
    if (!Detector::is_running()) return true;
    peers().receive();
    detector_->streams_.send();
    return ready();
  };
  if (look()) return;
  ++Detector::waiting_turns_;
  exclusion_.reset();
  const auto look_in_turn = [&] {
    const Exclusion exclusion;
    return look();
  };
  Waiter& waiter = detector_->parts_.router.waiter();
  if (handlers == Handlers::kRun) {
    waiter.until(look_in_turn);
  } else {
    const NoYield within_a_hook;
    waiter.poll_until(look_in_turn);
  }
  exclusion_.emplace();
  --Detector::waiting_turns_;
}

void Turn::await(const Exchange& exchange, Handlers handlers) {
  wait_until(handlers, [&] { return exchange.is_done(); });
}

void Turn::judge_loads_and_stores() {
  if (const auto load = std::exchange(thread_->volatile_load, std::nullopt)) {
    watch(load->word, {.kind = kWatch, .role = Access::Role::kProgram, .site = load->site});
    if (timelines().has_several()) timeline().acquire(timelines().object_at(load->word.start));
  }
  Vector<pgas_race_run>& runs = thread_->runs.close();
  if (runs.size() > kRunsWorthTrimming) trim_overlaps(runs);
  // The runs of one site share an event.
  std::ranges::sort(runs, {}, &pgas_race_run::origin);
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
    latest = race::make_shared<Event>(access, snapshot, peers().lamport());
  return latest;
}

void Turn::log(const Range& range, const Access& access) {
  if (range.pe != pe()) {
    peers().log(range, access, timeline().snapshot());
  } else if (!access.has_signal) {
    detector_->judge(range.start, range.bytes, own_event(access));
  } else {
    if (access.is_atomic()) detector_->own_landing_ = detector_->next_landing(range.start);
    auto event = race::make_shared<Event>(access, timeline().snapshot(), peers().lamport());
    event->landing = detector_->own_landing_;
    detector_->judge(range.start, range.bytes, event);
  }
  // A signal and its data stay together.
  if (access.has_signal || ++detector_->logged_ % kLoggedPerPause != 0) return;
  peers().receive();
  send_all();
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
  Vector<ExchangePointer> answers;
  for (const Range& word : words) {
    if (word.pe != pe()) {
      answers.push_back(peers().query(word));
    } else {
      observe(objects().own(word.start, word.bytes));
    }
  }
  for (const ExchangePointer& answer : answers) {
    await(*answer);
    acquire(answer->known);
  }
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
  timelines().establish(timeline(), Key::Fact::kComplete, lane, target);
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
