// Correct programs whose order is hard to follow, or which could get the detector stuck.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "scenes.h"

// Barriers move the threads' times past the numbers of the landings.
static void grow_old(void) {
  static long word;
  for (int round = 0; round < 20; ++round) {
    shmem_long_p(&word, 0, shmem_my_pe());
    shmem_barrier_all();
  }
}

SCENE(flag_reset_by_a_third_pe) {
  (void)mended;
  grow_old();
  if (me == 0) shmem_long_atomic_set(data, 1, 1);
  if (me != 2) return;
  while (shmem_long_atomic_fetch(data, 1) == 0) continue;
  shmem_long_p(data, 0, 1);
}

// For four PEs. PE 3 learns of a later landing than that of PE 1's count, but not of PE 1's put.
SCENE(counter_beside_another) {
  (void)mended;
  long* count = &data[0];
  long* other = &data[1];
  if (me == 1) {
    shmem_long_put(&data[8], data, 4, 0);
    shmem_fence();
    shmem_long_atomic_inc(count, 0);
  }
  while (me == 2 && shmem_long_atomic_fetch(count, 0) == 0) continue;
  if (me == 3) {
    pause_milliseconds(200);
    shmem_long_atomic_inc(other, 0);
    shmem_long_atomic_fetch(other, 0);
    shmem_long_atomic_inc(count, 0);
  }
  if (me != 0) return;
  shmem_long_wait_until(count, SHMEM_CMP_EQ, 2);
  shmem_long_g(&data[8], 0);
}

SCENE(signal_behind_more_than_the_history) {
  (void)mended;
  enum { kBytes = 16 << 20 };
  char* block = shmem_malloc(kBytes);
  for (uint64_t round = 1; round <= 4; ++round) {
    grow_old();
    if (me == 0)
      shmem_putmem_signal(block, block, kBytes, (uint64_t*)data, round, SHMEM_SIGNAL_SET, 1);
    if (me != 1) continue;
    shmem_signal_wait_until((uint64_t*)data, SHMEM_CMP_EQ, round);
    shmem_char_g(block + kBytes - 1, 1);
  }
}

static pthread_key_t context_key;

static void destroy_context(void* context) { shmem_ctx_destroy(context); }

static void* put_in_own_context(void* word) {
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  REQUIRE(shmem_ctx_create(0, &context) == 0);
  pthread_setspecific(context_key, context);
  shmem_ctx_long_p(context, word, 1, (shmem_my_pe() + 1) % shmem_n_pes());
  return NULL;
}

SCENE(quiet_as_a_thread_exits) {
  (void)mended;
  pthread_key_create(&context_key, destroy_context);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, put_in_own_context, data) == 0);
  pthread_join(thread, NULL);
  shmem_barrier_all();
  shmem_long_g(data, me);
}

static void add(void* sum, const void* more, size_t count, void* user) {
  (void)count, (void)user;
  *(long*)sum += *(const long*)more;
}

SCENE(reduction_that_its_team_finishes) {
  (void)me, (void)mended;
  shmem_team_t team = SHMEM_TEAM_INVALID;
  REQUIRE(shmemx_team_split(SHMEM_TEAM_WORLD, 0, 0, NULL, 0, &team) == 0);
  pgas_request request = NULL;
  shmemx_reduce_nb(team, data, data, 1, sizeof *data, add, NULL, &request);
  shmem_team_destroy(team);
  use(data[0]);
  pgas_wait(&request, NULL);
}

static volatile sig_atomic_t ticks;

static void tick(int signal) {
  (void)signal;
  ticks = ticks + 1;
}

SCENE(signals_that_interrupt_malloc) {
  (void)me, (void)data, (void)mended;
  REQUIRE(signal(SIGPROF, tick) == SIG_DFL);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  while (ticks < 100) {
    void* block = malloc(5000);
    use((long)block);
    free(block);
  }
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  struct sigaction installed;
  sigaction(SIGPROF, NULL, &installed);
  REQUIRE(installed.sa_handler == tick);
}

static int count_yield(void* count) {
  ++*(int*)count;
  return 0;
}

SCENE(loads_that_must_not_yield) {
  (void)mended;
  const volatile long* theirs = shmem_ptr(data, (me + 1) % shmem_n_pes());
  int yields = 0;
  shmemx_set_yield_hook(count_yield, &yields);
  for (int load = 0; load < 100; ++load) use(*theirs);
  shmemx_set_yield_hook(NULL, NULL);
  REQUIRE(yields == 0);
}

SCENARIO(second_init) {
  static long word;
  for (int life = 0; life < 2; ++life) {
    shmem_init();
    if (shmem_my_pe() == life) shmem_long_p(&word, 1, 2);
    shmem_finalize();
    use(word);
  }
}
