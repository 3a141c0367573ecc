// One wrong program for each thing that --check looks for. PE 1 makes the mistake.
#include <pthread.h>
#include <shmemx.h>
#include <stdlib.h>

#include "here.h"

static long table[4];
static long other[4];
static long lock;
static long sync_array[SHMEM_SYNC_SIZE];

static void misplace(char* block, char* freed) {
  char room[100] = {0};
  if (has_argument("overrun")) HERE(shmem_putmem(block + 8, room, 60, 0));
  if (has_argument("overread")) HERE(shmem_getmem(room, block, 61, 2));
  if (has_argument("strided")) HERE(shmem_char_iput(block, room, 10, 1, 7, 0));
  if (has_argument("own_side")) HERE(shmem_getmem(table, block, 40, 0));
  if (has_argument("variable")) HERE(shmem_long_put(table + 2, other, 3, 0));
  if (has_argument("freed")) HERE(shmem_char_g(freed + 5, 0));
  if (has_argument("misaligned")) HERE(shmem_long_atomic_inc((long*)(block + 4), 0));
  if (has_argument("signal")) HERE(shmem_signal_add((uint64_t*)(block + 1), 1, 0));
}

static void change_source(void) {
  long value = 1;
  if (has_argument("source")) {
    HERE(shmem_long_put_nbi(table, &value, 1, 0));
    value = 2;
    shmem_quiet();
  }
  if (has_argument("source_freed")) {
    enum { kBytes = 1 << 20 };
    static char dest[kBytes];
    char* source = calloc(kBytes, 1);
    HERE(shmem_putmem_nbi(dest, source, kBytes, 0));
    free(source);
    shmem_quiet();
  }
}

SCENARIO(mistake) {
  shmem_init();
  char* block = shmem_malloc(60);
  long* words = shmem_malloc(64 * sizeof(long));
  shmem_malloc(64 * sizeof(long));
  char* freed = shmem_malloc(200);
  shmem_free(freed);

  // Their successors must not pass for them.
  shmem_team_t teams[2];
  shmem_ctx_t contexts[2];
  for (int i = 0; i < 2; ++i) {
    REQUIRE(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 3, NULL, 0, &teams[i]) == 0);
    REQUIRE(shmem_team_create_ctx(teams[i], 0, &contexts[i]) == 0);
    if (i == 0) shmem_team_destroy(teams[i]);
  }

  if (shmem_my_pe() == 0) shmem_set_lock(&lock);
  shmem_barrier_all();
  if (shmem_my_pe() == 1) {
    misplace(block, freed);
    if (has_argument("one_past")) HERE(shmem_long_p(&words[64], 1, 0));
    change_source();
    if (has_argument("team")) HERE(shmem_team_sync(teams[0]));
    if (has_argument("context")) HERE(shmem_ctx_long_p(contexts[0], table, 1, 0));
    if (has_argument("quiet")) HERE(shmem_ctx_quiet(contexts[0]));
    if (has_argument("lock")) HERE(shmem_clear_lock(&lock));
  }
  shmem_finalize();
}

// The odd one out is PE 1.
SCENARIO(unlike) {
  shmem_init();
  shmem_team_t world = SHMEM_TEAM_WORLD;
  const int odd = shmem_my_pe() == 1;
  if (has_argument("kind"))
    odd ? shmem_barrier_all() : (void)shmem_long_sum_reduce(world, table, other, 1);
  if (has_argument("size")) shmem_long_sum_reduce(world, table, other, 2 + odd);
  if (has_argument("root")) shmem_long_broadcast(world, table, other, 1, odd);
  if (has_argument("type")) {
    odd ? shmem_double_fcollect(world, (double*)table, (double*)other, 1)
        : shmem_long_fcollect(world, table, other, 1);
  }
  if (has_argument("object")) shmem_long_max_reduce(world, table + odd, other, 1);
  if (has_argument("active_set")) shmem_broadcast64(table, other, 1 + odd, 0, 0, 0, 3, sync_array);
  if (has_argument("malloc")) shmem_malloc(100 + odd);
  if (has_argument("finalize") && odd) shmem_barrier_all();
  shmem_finalize();
}

static void* make_a_call(void* unused) {
  HERE(shmem_long_p(table, 1, 0));
  return unused;
}

static int start_a_second_thread(void* thread) {
  shmemx_set_yield_hook(NULL, NULL);
  return pthread_create(thread, NULL, make_a_call, NULL);
}

SCENARIO(second_thread) {
  const int funneled = has_argument("funneled");
  shmem_init_thread(funneled ? SHMEM_THREAD_FUNNELED : SHMEM_THREAD_SERIALIZED, NULL);
  pthread_t thread = 0;
  if (has_argument("during_a_wait")) {
    shmemx_set_yield_hook(start_a_second_thread, &thread);
    shmem_long_wait_until(table, SHMEM_CMP_EQ, 1);
  } else {
    REQUIRE(pthread_create(&thread, NULL, make_a_call, NULL) == 0);
  }
  pthread_join(thread, NULL);
  shmem_finalize();
}

SCENARIO(unreceived) {
  shmem_init();
  pgas_channel channel = open_channel(0);
  for (int tag = 7; shmem_my_pe() == 1 && tag < 10; ++tag) pgas_send(channel, 0, tag, table, 16);
  if (shmem_my_pe() == 0) pgas_recv(channel, 1, 7, 0, other, sizeof other, NULL);
  shmem_finalize();
}
