#include "debug/race/threads.hpp"

namespace pgas::debug::race {

void expect_threads() {
  take_turn_for_the_program([](Turn& turn) { turn.timelines().expect_another(); });
}

void release_to(uintptr_t object, Turn::Newcomer newcomer) {
  take_turn_for_the_program(
      [&](Turn& turn) { turn.timelines().object_at(object).join(turn.timeline().release(0)); },
      newcomer);
}

void acquire_from(uintptr_t object, Turn::Newcomer newcomer) {
  take_turn_for_the_program(
      [&](Turn& turn) { turn.timeline().acquire(turn.timelines().object_at(object)); }, newcomer);
}

AtBarrier::AtBarrier(uintptr_t barrier) : barrier_(barrier) {
  take_turn_for_the_program([&](Turn& turn) {
    round_ = turn.timelines().round_of(barrier_);
    round_->join(turn.timeline().release(0));
  });
}

AtBarrier::~AtBarrier() {
  if (!round_) return;
  take_turn_for_the_program([&](Turn& turn) {
    turn.timelines().end_round(barrier_, round_);
    turn.timeline().acquire(*round_);
  });
}

void end_this_thread() {
  Turn::take(
      [](Turn& turn) {
        turn.timelines().object_at(pthread_self()).join(turn.timeline().release(0));
        turn.forget(std::exchange(turn.timeline().stack, {}));
        turn.timelines().retire(turn.timeline());
      },
      Turn::Newcomer::kIgnored);
}

}  // namespace pgas::debug::race
