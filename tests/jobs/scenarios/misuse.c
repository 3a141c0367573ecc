// Calls that the library must refuse.
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

static long global[4];
static long lock;
static long lock_not_zero = 1000;
static long lock_names_caller = 2;
static uint64_t signal_word;
static long sync_array[SHMEM_SYNC_SIZE];
static const long kConstant = 1;

// Tells the driver which address the message must name.
static void* shown(const void* address) {
  printf("%p", address);
  fflush(stdout);
  return (void*)address;
}

static void misuse_pe(shmem_team_t pair) {
  if (has_argument("pe_too_high")) shmem_long_p(global, 1, 3);
  if (has_argument("pe_negative")) shmem_long_atomic_fetch_add(global, 1, -1);
  if (has_argument("pe_outside_team")) {
    shmem_ctx_t context;
    REQUIRE(shmem_team_create_ctx(pair, 0, &context) == 0);
    shmem_ctx_long_p(context, global, 1, 2);
  }
}

static void misuse_address(char* block) {
  long local = 0;
  if (has_argument("stack")) shmem_long_p(shown(&local), 1, 0);
  if (has_argument("malloc")) shmem_getmem(&local, shown(malloc(8)), 8, 0);
  if (has_argument("null")) shmem_long_g(NULL, 0);
  if (has_argument("constant")) shmem_long_p(shown(&kConstant), 1, 0);
  if (has_argument("past_heap")) shmem_putmem(shown(block), block, (size_t)1 << 40, 0);
  if (has_argument("past_globals")) shmem_getmem(block, shown(global), (size_t)1 << 30, 0);
}

static void misuse_heap(char* block, char* freed) {
  if (has_argument("free_global")) shmem_free(shown(global));
  if (has_argument("free_inside")) shmem_free(shown(block + 8));
  if (has_argument("free_twice")) shmem_free(shown(freed));
  if (has_argument("realloc_freed")) shmem_realloc(shown(freed), 8);
  if (has_argument("alignment")) shmem_align(24, 8);
}

static void misuse_lock(void) {
  if (has_argument("clear_free_lock")) shmem_clear_lock(shown(&lock));
  if (has_argument("lock_twice")) {
    shmem_set_lock(&lock);
    shmem_set_lock(shown(&lock));
  }
  if (has_argument("lock_not_zero")) shmem_set_lock(shown(&lock_not_zero));
  if (has_argument("lock_names_caller")) shmem_set_lock(shown(&lock_names_caller));
}

static shmem_ctx_t destroyed_context(void) {
  shmem_ctx_t context;
  REQUIRE(shmem_ctx_create(0, &context) == 0);
  shmem_ctx_destroy(context);
  return shown(context);
}

static void misuse_context(void) {
  shmem_team_t team;
  if (has_argument("put_on_destroyed")) shmem_ctx_long_p(destroyed_context(), global, 1, 0);
  if (has_argument("team_of_destroyed")) shmem_ctx_get_team(destroyed_context(), &team);
  if (has_argument("destroy_twice")) shmem_ctx_destroy(destroyed_context());
}

static void misuse_null(void) {
  if (has_argument("indices")) shmem_long_test_some(global, 4, NULL, NULL, SHMEM_CMP_EQ, 0);
  if (has_argument("cmp_values")) shmem_long_test_all_vector(global, 4, NULL, SHMEM_CMP_EQ, NULL);
}

static void misuse_value(void) {
  if (has_argument("cmp")) shmem_long_wait_until(global, 77, 0);
  if (has_argument("sig_op")) shmem_long_put_signal(global, global, 1, &signal_word, 1, 77, 0);
  if (has_argument("stride")) shmem_long_iput(global, global, 0, 1, 2, 0);
  if (has_argument("root")) shmem_long_broadcast(SHMEM_TEAM_WORLD, global, global + 1, 1, 3);
  if (has_argument("set_too_large")) shmem_barrier(0, 1, 3, sync_array);
  if (has_argument("set_without_caller")) shmem_barrier(0, 1, 2, sync_array);
  if (has_argument("team")) shmem_team_sync(SHMEM_TEAM_INVALID);
  if (has_argument("context")) shmem_ctx_long_p(SHMEM_CTX_INVALID, global, 1, 0);
}

// PE 1 makes the mistake while the others wait for it.
SCENARIO(misuse) {
  shmem_init();
  shmem_team_t pair;
  REQUIRE(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &pair) == 0);
  char* block = shmem_malloc(64);
  char* freed = shmem_malloc(64);
  shmem_free(freed);
  if (shmem_my_pe() == 1) {
    misuse_pe(pair);
    misuse_address(block);
    misuse_heap(block, freed);
    misuse_lock();
    misuse_context();
    misuse_null();
    misuse_value();
  }
  shmem_finalize();
}

static void call_as_told(void) {
  if (has_argument("shmem_long_p")) shmem_long_p(global, 1, 0);
  if (has_argument("shmem_malloc")) shmem_malloc(8);
  if (has_argument("shmem_barrier_all")) shmem_barrier_all();
}

SCENARIO(call_before_init) {
  if (launched_pe() == 1) call_as_told();
}

SCENARIO(call_after_finalize) {
  shmem_init();
  shmem_finalize();
  if (launched_pe() == 1) call_as_told();
}

SCENARIO(one_misaligns) {
  shmem_init();
  shmemalign(shmem_my_pe() == 1 ? 24 : 8, 8);
  shmem_finalize();
}
