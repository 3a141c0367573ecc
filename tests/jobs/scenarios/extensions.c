// Calls of shmemx.h that the library must refuse.
#include <shmemx.h>
#include <stdlib.h>

#include "scenario.h"

static long global[4];
static const long kConstant = 1;

static void misuse_memory(char* buffer) {
  if (has_argument("alignment")) shmemx_local_alloc(8, 24);
  if (has_argument("free_foreign")) shmemx_local_free(buffer);
  if (has_argument("plain_pointer")) shmem_char_p(shmemx_local_alloc(8, 0), 1, 0);
  if (has_argument("register_constant")) shmemx_register((void*)&kConstant, sizeof kConstant);
  if (has_argument("overlap")) shmemx_register(buffer + 8, 8);
  if (has_argument("unregister_inside")) shmemx_unregister(buffer + 8);
}

static void misuse_transfer(void) {
  const shmemx_dimension vast = {SIZE_MAX / 2, 8, 8};
  if (has_argument("no_request")) shmemx_put_nb(global, global, 8, 0, NULL);
  if (has_argument("dimensions")) shmemx_put_strided(global, global, 8, &vast, 33, 0, NULL);
  if (has_argument("vast")) shmemx_get_strided(global, global, 8, &vast, 1, 0, NULL);
  if (has_argument("portable_source")) {
    shmemx_put_strided(global, shmemx_portable_address(global), 8, NULL, 0, 0, NULL);
  }
  const size_t indices[] = {0, SIZE_MAX / 8 + 1};
  if (has_argument("index")) shmemx_gather(global, global, indices, 2, 8, 0, NULL);
  if (has_argument("no_indices")) shmemx_scatter(global, global, NULL, 1, 8, 0, NULL);
  if (has_argument("type")) shmemx_scatter_add(global, global, indices, 1, 0, 0, NULL);
  if (has_argument("unaligned")) {
    shmemx_scatter_add((char*)global + 4, global, indices, 1, SHMEMX_DOUBLE, 0, NULL);
  }
  const size_t twice[] = {0, 0};
  const int16_t divisors[] = {256, 0};
  const int type = has_argument("update_type")     ? SHMEMX_UINT16 + 1
                   : has_argument("floating_bits") ? SHMEMX_FLOAT
                                                   : SHMEMX_INT16;
  const int op = has_argument("update_op")      ? 0
                 : has_argument("zero_divisor") ? SHMEMX_DIVIDE
                                                : SHMEMX_OR;
  shmemx_scatter_update(global, divisors, twice, type == SHMEMX_FLOAT ? 1 : 2, type, op, 0, NULL);
  if (has_argument("root")) shmemx_broadcast(SHMEM_TEAM_WORLD, global, 8, 3);
  if (has_argument("operator")) shmemx_reduce(SHMEM_TEAM_WORLD, global, global, 1, 8, NULL, NULL);
}

// PE 1 makes the mistake while the others wait for it.
SCENARIO(misuse_extension) {
  shmem_init();
  char* buffer = calloc(64, 1);
  REQUIRE(shmemx_register(buffer, 64) == 0);
  if (shmem_my_pe() == 1) {
    misuse_memory(buffer);
    misuse_transfer();
  }
  shmem_finalize();
  free(buffer);
}

SCENARIO(put_after_unregister) {
  shmem_init();
  long word = 0;
  REQUIRE(shmemx_register(&word, sizeof word) == 0);
  long* portable = shmemx_portable_address(&word);
  shmemx_unregister(&word);
  shmemx_broadcast(SHMEM_TEAM_WORLD, &portable, sizeof portable, 0);
  if (shmem_my_pe() == 1) shmem_long_p(portable, 1, 0);
  shmem_finalize();
}

SCENARIO(unlike_requests) {
  shmem_init();
  pgas_request request = NULL;
  if (shmem_my_pe() == 0) shmemx_broadcast_nb(SHMEM_TEAM_WORLD, global, 8, 0, &request);
  if (shmem_my_pe() == 1) shmemx_barrier_nb(SHMEM_TEAM_WORLD, &request);
  shmem_finalize();
}

static void say_so(pgas_status status, const pgas_receipt* receipt, void* user) {
  (void)receipt;
  (void)user;
  printf("%s: %ld\n", pgas_status_text(status), global[0]);
}

SCENARIO(request_left_to_finalize) {
  shmem_init();
  global[0] = 7 + shmem_my_pe();
  pgas_request request = NULL;
  shmemx_broadcast_nb(SHMEM_TEAM_WORLD, global, sizeof *global, 0, &request);
  pgas_on_complete(&request, say_so, NULL);
  shmem_finalize();
}
