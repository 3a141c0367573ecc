// One PE is done before the others, which may or may not still need it.
#include <stdlib.h>
#include <sys/resource.h>

#include "scenario.h"

enum { kMostPes = 8 };

static long lock;
static long source[kMostPes];
static long dest[kMostPes];
static long active_set_sync[SHMEM_BARRIER_SYNC_SIZE];

static _Noreturn void be_done(void) {
  if (has_argument("call")) shmem_finalize();
  exit(0);
}

static void wait_as_told(int done, shmem_team_t team, void* block) {
  static int never_set;
  if (has_argument("barrier")) shmem_barrier_all();
  if (has_argument("broadcast")) shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, done);
  if (has_argument("reduce")) shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, 1);
  if (has_argument("collect")) shmem_long_collect(SHMEM_TEAM_WORLD, dest, source, 1);
  if (has_argument("alltoall")) shmem_long_alltoall(SHMEM_TEAM_WORLD, dest, source, 1);
  if (has_argument("team_sync")) shmem_team_sync(team);
  if (has_argument("active_set")) shmem_barrier(0, 0, shmem_n_pes(), active_set_sync);
  if (has_argument("malloc")) shmem_malloc(64 << 20);
  if (has_argument("free")) shmem_free(block);
  if (has_argument("lock")) shmem_set_lock(&lock);
  if (has_argument("variable")) shmem_int_wait_until(&never_set, SHMEM_CMP_NE, 0);
}

// needed_when_done PE call|exit WAIT: PE is done, with a lock, and the others wait for it.
SCENARIO(needed_when_done) {
  shmem_init();
  const int done = atoi(argument(0));
  REQUIRE(shmem_n_pes() <= kMostPes);
  shmem_team_t team = SHMEM_TEAM_INVALID;
  REQUIRE(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &team) == 0);
  void* block = shmem_malloc(8);
  if (shmem_my_pe() == done) shmem_set_lock(&lock);
  shmem_barrier_all();
  if (shmem_my_pe() == done) be_done();
  wait_as_told(done, team, block);
  REQUIRE(!"went on without the PE that is done");
}

// The odd PEs are done, PE 1 with a lock that nobody wants. PE 0 then takes its time, or with
// "read" awaits the end of its input, while the other even PEs wait for it in the library.
SCENARIO(serves_when_done) {
  static int go;
  shmem_init();
  if (has_argument("nested")) shmem_init();
  const int me = shmem_my_pe();
  const int evens = (shmem_n_pes() + 1) / 2;
  shmem_team_t even = SHMEM_TEAM_INVALID;
  REQUIRE(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, evens, NULL, 0, &even) == 0);
  long* word = shmem_malloc(sizeof *word);
  *word = source[0] = 100 + me;
  if (me == 1) shmem_set_lock(&lock);
  shmem_barrier_all();
  if (me == 1) puts("PE 1 is done");
  if (me % 2 == 1) be_done();

  if (me == 0) {
    has_argument("read") ? await_end_of_input() : pause_milliseconds(600);
    for (int rank = 0; rank < evens; ++rank) shmem_int_atomic_set(&go, 1, 2 * rank);
  }
  shmem_int_wait_until(&go, SHMEM_CMP_EQ, 1);
  REQUIRE(shmem_long_g(source, 1) == 101);
  shmem_long_atomic_inc(word, 1);
  shmem_quiet();
  shmem_team_sync(even);
  REQUIRE(shmem_long_atomic_fetch(word, 1) == 101 + evens);
  if (me == 0) puts("served");
  if (has_argument("others_finalize")) shmem_finalize();
}

// The put is late, so only a barrier makes it visible.
SCENARIO(inner_finalize) {
  shmem_init();
  shmem_init();
  if (shmem_my_pe() == 1) {
    pause_milliseconds(200);
    for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_long_p(source, 7, pe);
  }
  shmem_finalize();
  REQUIRE(source[0] == 7);
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, 1);
  printf("%ld\n", dest[0]);
  shmem_finalize();
}

SCENARIO(page_faults_in_finalize) {
  struct rusage before, after;
  shmem_init();
  const int me = shmem_my_pe();
  getrusage(RUSAGE_THREAD, &before);
  shmem_finalize();
  getrusage(RUSAGE_THREAD, &after);
  if (me == 1) printf("faults %ld\n", after.ru_minflt - before.ru_minflt);
}
