// What the calls of POSIX threads, of C11's and of the C++ runtime order.
#include "core/os/signal_stack.hpp"
#include "debug/modes.hpp"
#include "debug/race/interception.hpp"
#include "debug/race/threads.hpp"

namespace pgas::debug::race {
namespace {

// The first argument names the object, or the thread to join. All return 0 for success.
Word acquires(Original original, Arguments arguments) {
  const Word result = original(arguments);
  if (static_cast<int>(result) == 0 || static_cast<int>(result) == EOWNERDEAD)
    acquire_from(arguments[0]);
  return result;
}

Word releases(Original original, Arguments arguments) {
  release_to(arguments[0]);
  return original(arguments);
}

Word waits_on_a_condition(Original original, Arguments arguments) {
  release_to(arguments[1]);
  const Word result = original(arguments);
  acquire_from(arguments[1]);
  return result;
}

Word waits_at_a_barrier(Original original, Arguments arguments) {
  const AtBarrier waiting(arguments[0]);
  return original(arguments);
}

Word runs_once(Original original, Arguments arguments) {
  static constinit thread_local const Arguments* asked = nullptr;
  asked = &arguments;
  void (*run)() = [] {
    const Arguments own = *asked;
    reinterpret_cast<void (*)()>(own[1])();
    release_to(own[0]);
  };
  const Word result = original({arguments[0], reinterpret_cast<Word>(run)});
  acquire_from(arguments[0]);
  return result;
}

// The thread's function is the argument at `Place`, and its own argument is the next.
template <size_t Place>
Word creates(Original original, Arguments arguments) {
  struct Start {
    Word function;
    Word argument;
    Clock known;
  };
  std::unique_ptr<Start> start;
  take_turn_for_the_program(
      [&](Turn& turn) {
        start.reset(new Start{arguments[Place], arguments[Place + 1], turn.timeline().release(0)});
      },
      Turn::Newcomer::kIgnored);
  if (!start) return original(arguments);
  expect_threads();

  Word (*run)(Word) = [](Word given) {
    if (checking()) provide_signal_stack();  // We have displaced the hook of --check that does so.
    std::unique_ptr<Start> own(reinterpret_cast<Start*>(given));
    take_turn_for_the_program([&](Turn& turn) { turn.timeline().acquire(own->known); },
                              Turn::Newcomer::kExpected);
    const auto function = reinterpret_cast<Word (*)(Word)>(own->function);
    const Word argument = own->argument;
    own.reset();
    return function(argument);
  };
  arguments[Place] = reinterpret_cast<Word>(run);
  arguments[Place + 1] = reinterpret_cast<Word>(start.get());
  const Word result = original(arguments);
  if (static_cast<int>(result) == 0) std::ignore = start.release();
  return result;
}

constexpr auto kInterceptors = std::to_array<Interceptor>({
    {"pthread_create", creates<2>},
    {"pthread_join", acquires},
    {"pthread_tryjoin_np", acquires},
    {"pthread_timedjoin_np", acquires},
    {"pthread_clockjoin_np", acquires},
    {"pthread_once", runs_once},
    {"pthread_barrier_wait", waits_at_a_barrier},
    {"pthread_mutex_lock", acquires},
    {"pthread_mutex_trylock", acquires},
    {"pthread_mutex_timedlock", acquires},
    {"pthread_mutex_clocklock", acquires},
    {"pthread_mutex_unlock", releases},
    {"pthread_cond_wait", waits_on_a_condition},
    {"pthread_cond_timedwait", waits_on_a_condition},
    {"pthread_cond_clockwait", waits_on_a_condition},
    {"pthread_rwlock_rdlock", acquires},
    {"pthread_rwlock_tryrdlock", acquires},
    {"pthread_rwlock_timedrdlock", acquires},
    {"pthread_rwlock_clockrdlock", acquires},
    {"pthread_rwlock_wrlock", acquires},
    {"pthread_rwlock_trywrlock", acquires},
    {"pthread_rwlock_timedwrlock", acquires},
    {"pthread_rwlock_clockwrlock", acquires},
    {"pthread_rwlock_unlock", releases},
    {"pthread_spin_lock", acquires},
    {"pthread_spin_trylock", acquires},
    {"pthread_spin_unlock", releases},
    {"sem_wait", acquires},
    {"sem_trywait", acquires},
    {"sem_timedwait", acquires},
    {"sem_clockwait", acquires},
    {"sem_post", releases},
    {"thrd_create", creates<1>},
    {"thrd_join", acquires},
    {"call_once", runs_once},
    {"mtx_lock", acquires},
    {"mtx_trylock", acquires},
    {"mtx_timedlock", acquires},
    {"mtx_unlock", releases},
    {"cnd_wait", waits_on_a_condition},
    {"cnd_timedwait", waits_on_a_condition},
    {"__cxa_guard_acquire", acquires},
    {"__cxa_guard_release", releases},
});

}  // namespace

std::span<const Interceptor> posix_interceptors() { return kInterceptors; }

}  // namespace pgas::debug::race
