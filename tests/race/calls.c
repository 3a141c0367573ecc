// Races between two calls, which need no recompiling.
#include <stdlib.h>
#include <sys/resource.h>

#include "scenes.h"

static long flag;
static uint64_t signal_word;

static pgas_channel open_channel(void) {
  pgas_channel channel = NULL;
  REQUIRE(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel) == PGAS_OK);
  return channel;
}

SCENE(two_writers) {
  if (me == 0) RACY(shmem_long_p(data, 1, 2));
  if (mended) shmem_barrier_all();
  if (me == 1) RACY(shmem_long_put(data, data + 8, 2, 2));
}

SCENE(two_puts_with_no_fence) {
  if (me != 0) return;
  RACY(shmem_long_p(data, 1, 1));
  if (mended) shmem_fence();
  RACY(shmem_long_p(data, 2, 1));
}

SCENE(get_behind_a_fence) {
  if (me != 0) return;
  RACY(shmem_long_p(data, 1, 1));
  mended ? shmem_quiet() : shmem_fence();
  RACY(shmem_long_g(data, 1));
}

SCENE(barrier_for_another_context) {
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  REQUIRE(shmem_ctx_create(0, &context) == 0);
  if (me == 0) RACY(shmem_ctx_long_p(context, data, 1, 1));
  if (mended) shmem_ctx_quiet(context);
  shmem_barrier_all();
  if (me == 2) RACY(shmem_long_g(data, 1));
  shmem_ctx_destroy(context);
}

SCENE(quiet_for_another_pe) {
  if (me == 0) RACY(shmem_long_p(data, 1, 1));
  shmem_pe_quiet(&(int){mended ? 1 : 2}, 1);
  shmem_sync_all();
  if (me == 2) RACY(shmem_long_g(data, 1));
}

SCENE(flag_with_no_fence) {
  if (me == 0) {
    RACY(shmem_long_put(data, data, 100, 1));
    if (mended) shmem_fence();
    shmem_long_p(&flag, 1, 1);
  } else if (me == 1) {
    while (!shmem_long_test(&flag, SHMEM_CMP_EQ, 1)) continue;
    RACY(shmem_long_g(data + 99, 1));
  }
}

// The put has arrived when the wait begins.
SCENE(wait_for_the_end_of_a_put) {
  const long ones[] = {1, 1};
  if (me == 0) RACY(shmem_long_put(data, ones, mended ? 1 : 2, 1));
  if (me == 1) pause_milliseconds(20);
  if (me == 1) RACY(shmem_long_wait_until(&data[mended ? 0 : 1], SHMEM_CMP_EQ, 1));
}

SCENE(fence_for_a_third_pe) {
  if (me == 0) {
    RACY(shmem_long_p(data, 1, 2));
    mended ? shmem_quiet() : shmem_fence();
    shmem_long_atomic_inc(&flag, 1);
  } else if (me == 1) {
    shmem_long_wait_until_any(&flag, 1, NULL, SHMEM_CMP_EQ, 1);
    RACY(shmem_long_g(data, 2));
  }
}

// A signal stands for its own put alone.
SCENE(put_before_a_signal) {
  if (me == 0) {
    RACY(shmem_long_p(data, 1, 1));
    if (mended) shmem_fence();
    shmem_long_put_signal(data + 1, data, 4, &signal_word, 1, SHMEM_SIGNAL_ADD, 1);
  } else if (me == 1) {
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
    shmem_long_g(data + 4, 1);
    RACY(shmem_long_g(data, 1));
  }
}

SCENE(last_to_count) {
  if (me != 2) RACY(shmem_long_p(data + me, 1, 2));
  if (mended) shmem_quiet();
  long before = 0;
  shmem_long_atomic_fetch_inc_nbi(&before, &flag, 0);
  shmem_pe_quiet(&(int){0}, 1);
  long both[2];
  if (before == 2) RACY(shmem_long_get(both, data, 2, 2));
}

SCENE(put_outside_the_lock) {
  static long lock;
  if (me == 0) shmem_set_lock(&lock);
  shmem_barrier_all();
  if (me == 0 && !mended) shmem_clear_lock(&lock);
  if (me == 0) RACY(shmem_long_p(data, 1, 2));
  if (me == 0 && mended) shmem_clear_lock(&lock);
  if (me != 1) return;
  while (shmem_test_lock(&lock) != 0) continue;
  RACY(shmem_long_g(data, 2));
  shmem_clear_lock(&lock);
}

SCENE(atomics_of_two_types) {
  if (me == 0) RACY(shmem_long_atomic_add(data, 1, 2));
  if (me == 1 && mended) shmem_int64_atomic_or(data, 1, 2);
  if (me == 1 && !mended) RACY(shmem_double_atomic_set((double*)data, 1, 2));
}

SCENE(atomics_of_two_domains) {
  shmem_team_t team = SHMEM_TEAM_INVALID;
  shmem_team_t parent = mended ? SHMEM_TEAM_WORLD : SHMEM_TEAM_SHARED;
  REQUIRE(shmem_team_split_strided(parent, 0, 1, shmem_team_n_pes(parent), NULL, 0, &team) == 0);
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  REQUIRE(shmem_team_create_ctx(team, 0, &context) == 0);
  if (me == 0) RACY(shmem_ctx_long_atomic_add(context, data, 1, 0));
  if (me == 1) RACY(shmem_long_atomic_add(data, 1, 0));
  shmem_team_destroy(team);
}

SCENE(broadcast_from_the_reader) {
  if (me == 0) RACY(shmem_long_p(data, 1, 2));
  shmem_quiet();
  shmem_long_broadcast(SHMEM_TEAM_WORLD, data + 1, data + 2, 1, mended ? 0 : 1);
  if (me == 1) RACY(shmem_long_g(data, 2));
}

SCENE(scan_downwards) {
  if (me == 1) RACY(shmem_long_p(data, 1, 1));
  shmem_quiet();
  shmem_long_sum_inscan(SHMEM_TEAM_WORLD, data + 1, data + 2, 1);
  if (me == (mended ? 2 : 0)) RACY(shmem_long_g(data, 1));
}

SCENE(result_of_another_pe) {
  RACY(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, data, data + 1, 1));
  if (mended) shmem_sync_all();
  if (me == 0) RACY(shmem_long_g(data, 1));
}

SCENE(sync_of_other_pes) {
  static long sync[SHMEM_BARRIER_SYNC_SIZE];
  if (me == 0) RACY(shmem_long_p(data, 1, 0));
  if (me < 2 + mended) shmem_barrier(0, 0, 2 + mended, sync);
  if (me == 2) RACY(shmem_long_g(data, 0));
}

SCENE(strides_that_meet) {
  if (me == 0) RACY(shmem_long_iput(data, data, 2, 1, 100, 2));
  if (me == 1) RACY(shmem_long_iget(data, data + 1, 1, mended ? 4 : 3, 50, 2));
}

SCENE(indices_that_meet) {
  const size_t indices[] = {7, mended ? 301 : 300};
  const shmemx_dimension every_tenth = {50, 80, 8};
  if (me == 0) RACY(shmemx_scatter(data, data, indices, 2, sizeof *data, 2, NULL));
  if (me == 1) RACY(shmemx_put_strided(data, data, sizeof *data, &every_tenth, 1, 2, NULL));
}

SCENE(buffer_of_two_calls) {
  long* buffer = malloc(sizeof *buffer);
  if (me == 0) {
    RACY(shmem_long_get_nbi(buffer, data, 1, 1));
    if (mended) shmem_quiet();
    RACY(shmem_long_put(data, buffer, 1, 2));
  }
  shmem_quiet();
  free(buffer);
}

SCENE(request_of_another_put) {
  pgas_request requests[2] = {NULL, NULL};
  if (me == 0) RACY(shmemx_put_nb(data, data, 16, 1, &requests[0]));
  if (me == 0) shmemx_put_nb(data + 2, data, 16, 1, &requests[1]);
  pgas_wait(&requests[mended ? 0 : 1], NULL);
  shmem_sync_all();
  if (me == 2) RACY(shmem_long_g(data, 1));
  pgas_wait(&requests[mended ? 1 : 0], NULL);
}

SCENE(barrier_not_waited_for) {
  pgas_request barrier = NULL;
  if (me == 0) RACY(shmem_long_p(data, 1, 1));
  shmemx_barrier_nb(SHMEM_TEAM_WORLD, &barrier);
  if (mended) pgas_wait(&barrier, NULL);
  if (me == 2) RACY(shmem_long_g(data, 1));
  pgas_wait(&barrier, NULL);
}

SCENE(message_with_another_tag) {
  pgas_channel channel = open_channel();
  if (me == 0) {
    pgas_send(channel, 1, 1, NULL, 0);
    RACY(shmem_long_p(data, 1, 2));
    shmem_quiet();
    pgas_send(channel, 1, 2, NULL, 0);
  } else if (me == 1) {
    pgas_request first = NULL;
    pgas_recv_nb(channel, PGAS_ANY_PE, mended ? 2 : 1, 0, NULL, 0, &first);
    pgas_wait(&first, NULL);
    RACY(shmem_long_g(data, 2));
    pgas_recv(channel, 0, mended ? 1 : 2, 0, NULL, 0, NULL);
  }
  pgas_channel_close(&channel);
}

static void read_the_word(const pgas_message* message, void* word) {
  if (message->bytes != 0) RACY(shmem_long_g(word, 1));
}

// The second message follows a fence, and is there before the first is handled.
SCENE(handler_with_no_fence) {
  pgas_channel channel = open_channel();
  int id = 0;
  pgas_am_register(channel, read_the_word, NULL, data, &id);
  if (me == 0) {
    RACY(shmem_long_p(data, 1, 1));
    pgas_am_send(channel, 1, id, NULL, 0, "", mended ? 0 : 1);
    shmem_fence();
    pgas_am_send(channel, 1, id, NULL, 0, "", mended ? 1 : 0);
  }
  if (me == 1) pause_milliseconds(20);
  pgas_channel_close(&channel);
}

// Only the owner's free stands between the two puts.
SCENE(block_with_a_new_life) {
  static void* address;
  if (me == 2) address = shmemx_portable_address(shmemx_local_alloc(64, 0));
  shmem_barrier_all();
  void* block = NULL;
  shmem_getmem(&block, &address, sizeof block, 2);
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  REQUIRE(shmem_ctx_create(0, &context) == 0);
  if (me == 0) RACY(shmem_ctx_long_p(context, block, data[0], 2));
  shmem_sync_all();
  if (me == 2 && mended) {
    shmemx_local_free(shmem_ptr(block, 2));
    REQUIRE(shmemx_portable_address(shmemx_local_alloc(64, 0)) == block);
  }
  shmem_sync_all();
  if (me == 1) RACY(shmem_long_p(block, 2, 2));
  shmem_ctx_destroy(context);
}

SCENE(race_on_allowed_memory) {
  shmemx_race_allow(data, mended ? 16 : 8);
  shmem_barrier_all();
  if (me != 2) RACY(shmem_long_put(data, data + 2, 2, 2));
}

SCENE(race_of_allowed_calls) {
  if (me == 0) RACY(shmem_long_p(data, 1, 2));
  shmemx_race_begin();
  if (!mended) shmemx_race_end();
  if (me == 1) RACY(shmem_long_g(data, 2));
  if (mended) shmemx_race_end();
}

SCENARIO(end_with_no_begin) {
  shmem_init();
  shmemx_race_end();
}

SCENE(two_races_many_times) {
  (void)mended;
  for (int round = 0; round < 100; ++round) {
    shmem_long_p(data + round, me, (me + 1) % 3);
    shmem_long_g(data + round, me);
    shmem_barrier_all();
    shmem_long_p(&flag, me, 0);
    shmem_barrier_all();
  }
  if (me == 0) puts("went on");
}

SCENE(race_after_a_pointer) {
  (void)mended;
  REQUIRE(shmem_ptr(data, (me + 1) % 3) != NULL);
  shmem_long_p(data, me, 0);
}

SCENE(race_before_a_global_exit) {
  (void)mended;
  shmem_long_p(data, me, 0);
  shmem_sync_all();
  if (me == 0) shmem_global_exit(0);
}

// Its flags order all, and many are forgotten before their readers wait for them.
SCENE(long_and_correct) {
  (void)data, (void)mended;
  enum { kSlots = 1 << 16, kApart = 32 };
  long* slots = shmem_calloc((size_t)kSlots * kApart, sizeof *slots);
  const long rounds = atol(argument(0));
  for (long round = 1; round <= rounds; ++round) {
    for (long slot = 0; slot < kSlots && me == 0; ++slot) {
      shmem_long_p(&slots[slot * kApart], round, 1);
      shmem_fence();
      shmem_long_atomic_set(&slots[slot * kApart + 1], round, 1);
    }
    for (long slot = 0; slot < kSlots && me == 1; ++slot) {
      shmem_long_wait_until(&slots[slot * kApart + 1], SHMEM_CMP_EQ, round);
      shmem_long_p(&slots[slot * kApart], 0, 1);
    }
    shmem_barrier_all();
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  if (me == 1) printf("KiB: %ld\n", usage.ru_maxrss);
  shmem_free(slots);
}
