#include "debug/race/instrumentation.hpp"

#include "debug/race/threads.hpp"

namespace pgas::debug::race {
namespace {

using enum Access::Kind;

Access of_the_program(Access::Kind kind, uintptr_t site) noexcept {
  return {.kind = kind, .role = Access::Role::kProgram, .site = site};
}

bool can_be_a_flag(const Turn& turn, Interval word) {
  return turn.objects().is_shared(word.start) || turn.objects().at_a_neighbour(word);
}

void release_to_threads(const Turn& turn, Interval word) {
  if (turn.timelines().has_several())
    turn.timelines().object_at(word.start).join(turn.timeline().release(0));
}

// Its reader must find a flag in the history, so the store cannot wait in a run.
bool stores_a_flag_behind_a_fence(ThreadState& thread, Interval word, uintptr_t site) {
  if (thread.stores_behind_a_fence == 0) return false;
  --thread.stores_behind_a_fence;
  bool is_a_flag = false;
  Turn::take([&](Turn& turn) {
    is_a_flag = is_one_word(word.start, word.size()) && turn.objects().at_a_neighbour(word);
    if (is_a_flag) turn.touch(word, of_the_program(kWordWrite, site));
  });
  return is_a_flag;
}

// In C++ an access may be deep in the standard library. Finding the program's line reads debug
// information for each site, so it is done only where that is likely to pay. It also calls operator
// new, which must not be the program's own.
uintptr_t caller_of(uintptr_t site, Interval bytes) {
  return Detector::imports_operator_new && Detector::is_symmetric(bytes.start)
             ? Caller::above(site).return_address()
             : site;
}

void load_or_store(ThreadState& thread, Interval bytes, uintptr_t site, bool writes) {
  if (thread.volatile_load) Turn::take([](Turn&) {});
  if (writes && stores_a_flag_behind_a_fence(thread, bytes, site)) return;
  const bool has_room = (Busy(), thread.runs.add(site, bytes, writes, caller_of(site, bytes)));
  if (!has_room) Turn::take([](Turn&) {});
}

void access(Interval bytes, uintptr_t site, pgas_race_run** runs, pgas_race_event event) {
  ThreadState* thread = (Busy(), ThreadState::find_or_make());
  if (thread == nullptr || bytes.size() == 0) return;
  *runs = thread->runs.table();
  const bool writes = event == PGAS_RACE_STORE || event == PGAS_RACE_VOLATILE_STORE;
  if (event == PGAS_RACE_LOAD || event == PGAS_RACE_STORE ||
      !is_one_word(bytes.start, bytes.size()))
    return load_or_store(*thread, bytes, site, writes);
  Turn::take([&](Turn& turn) {
    if (writes) {
      turn.touch(bytes, of_the_program(kWordWrite, site));
      release_to_threads(turn, bytes);
    } else {
      // No other PE can have written a flag to a private buffer, but a get may be filling it.
      if (!can_be_a_flag(turn, bytes)) turn.touch(bytes, of_the_program(kRead, site));
      thread->volatile_load = {bytes, site};
    }
  });
}

bool releases(uintptr_t order) noexcept { return order >= __ATOMIC_RELEASE; }
bool acquires(uintptr_t order) noexcept {
  return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

void synchronize(Turn& turn, Interval word, uintptr_t site, uintptr_t order,
                 pgas_race_event event) {
  Timeline& timeline = turn.timeline();
  if (event == PGAS_RACE_FENCE) {
    timeline.has_made_a_release_fence |= releases(order);
    if (acquires(order)) timeline.acquire(timeline.behind_relaxed_loads);
  } else if (event == PGAS_RACE_ATOMIC_STORING) {
    if (can_be_a_flag(turn, word)) turn.touch(word, of_the_program(kAtomicWrite, site));
    if (releases(order) || timeline.has_made_a_release_fence) release_to_threads(turn, word);
  } else {
    turn.watch(word, of_the_program(kWatch, site));
    if (!turn.timelines().has_several()) return;
    const Clock& released = turn.timelines().object_at(word.start);
    acquires(order) ? timeline.acquire(released) : timeline.behind_relaxed_loads.join(released);
  }
}

}  // namespace

void on_program_event(uintptr_t start, uintptr_t bytes, uintptr_t site, uintptr_t detail,
                      pgas_race_event event) {
  if (event == PGAS_RACE_INSTRUMENTED) Detector::is_instrumented = true;
  if (!is_in_the_program()) return;
  const KeptErrno kept;
  switch (event) {
    case PGAS_RACE_INSTRUMENTED:
      break;
    case PGAS_RACE_LOAD:
    case PGAS_RACE_STORE:
    case PGAS_RACE_VOLATILE_LOAD:
    case PGAS_RACE_VOLATILE_STORE:
      return access({start, start + bytes}, site, reinterpret_cast<pgas_race_run**>(detail), event);
    case PGAS_RACE_ATOMIC_STORING:
    case PGAS_RACE_ATOMIC_LOADED:
    case PGAS_RACE_FENCE:
      // The high bits of an order are hints to the CPU.
      return Turn::take([&](Turn& turn) {
        synchronize(turn, {start, start + bytes}, site, detail & 0xff, event);
      });
    case PGAS_RACE_RELEASE:
      release_to(start, Turn::Newcomer::kExpected);
      return expect_threads();
    case PGAS_RACE_ACQUIRE:
      return acquire_from(start, Turn::Newcomer::kExpected);
  }
}

}  // namespace pgas::debug::race
