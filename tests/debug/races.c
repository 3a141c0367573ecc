// Programs that lack a fence or a quiet, unless they are told to be "mended". On shared memory they
// work either way. One that sees a stale value exits with 3.
#include "here.h"

static long data;
static long flag;

static void expect(long seen, long wanted) {
  if (seen != wanted) shmem_global_exit(3);
}

SCENARIO(missing_fence) {
  shmem_init();
  if (shmem_my_pe() == 0) {
    long* mapped_flag = has_argument("store") ? shmem_ptr(&flag, 1) : NULL;
    shmem_long_p(&data, 42, 1);
    if (has_argument("mended")) shmem_fence();
    if (has_argument("swap")) shmem_long_atomic_swap(&flag, 1, 1);
    if (mapped_flag != NULL) __atomic_store_n(mapped_flag, 1, __ATOMIC_RELEASE);
    if (has_argument("set")) shmem_long_atomic_set(&flag, 1, 1);
  } else if (shmem_my_pe() == 1) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    expect(data, 42);
  }
  shmem_finalize();
}

// A fence does not order puts to different PEs.
SCENARIO(fence_for_quiet) {
  shmem_init();
  if (shmem_my_pe() == 0) {
    shmem_long_p(&data, 42, 2);
    has_argument("mended") ? shmem_quiet() : shmem_fence();
    shmem_long_atomic_set(&flag, 1, 1);
  } else if (shmem_my_pe() == 1) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    expect(shmem_long_g(&data, 2), 42);
  }
  shmem_finalize();
}

SCENARIO(missing_quiet) {
  shmem_init();
  shmem_long_p(&data, 42, (shmem_my_pe() + 1) % shmem_n_pes());
  if (has_argument("mended")) shmem_quiet();
  shmem_sync_all();
  expect(data, 42);
  shmem_finalize();
}

SCENARIO(quiet_on_another_context) {
  shmem_init();
  shmem_ctx_t context;
  REQUIRE(shmem_ctx_create(0, &context) == 0);
  shmem_ctx_long_p(context, &data, 42, (shmem_my_pe() + 1) % shmem_n_pes());
  if (has_argument("mended")) shmem_ctx_quiet(context);
  shmem_barrier_all();
  expect(data, 42);
  shmem_finalize();
}

SCENARIO(early_use_of_a_get) {
  static long answer = 42;
  shmem_init();
  shmem_long_get_nbi(&data, &answer, 1, 0);
  if (has_argument("mended")) shmem_quiet();
  expect(data, 42);
  shmem_finalize();
}

SCENARIO(early_reuse_of_a_source) {
  shmem_init();
  long value = 42;
  shmem_long_put_nbi(&data, &value, 1, (shmem_my_pe() + 1) % shmem_n_pes());
  if (has_argument("mended")) shmem_quiet();
  value = 0;
  shmem_barrier_all();
  expect(data, 42);
  shmem_finalize();
}

// Neither PE calls the library while it waits.
SCENARIO(spin_on_memory) {
  shmem_init();
  const int me = shmem_my_pe();
  for (long round = 1; round <= 5; ++round) {
    if (me == 0) shmem_long_atomic_set(&flag, round, 1);
    while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) != round) pause_milliseconds(1);
    if (me == 1) shmem_long_atomic_set(&flag, round, 0);
  }
  shmem_finalize();
}

// Prints the order in which this PE's own updates arrive.
SCENARIO(order_of_arrival) {
  enum { kUpdates = 12 };
  static long counter;
  long places[kUpdates];
  shmem_init();
  for (int i = 0; i < kUpdates; ++i) shmem_long_atomic_fetch_inc_nbi(&places[i], &counter, 0);
  shmem_quiet();
  for (int i = 0; i < kUpdates; ++i) printf("%ld ", places[i]);
  shmem_finalize();
}
