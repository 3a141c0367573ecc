// How far the heap grows.
#include <stdlib.h>

#include "scenario.h"

// allocate MEBIBYTES MEBIBYTES: tries each size in turn, and touches only the ends of a block.
SCENARIO(allocate) {
  shmem_init();
  const int right = (shmem_my_pe() + 1) % shmem_n_pes();
  for (int i = 0; i < 2; ++i) {
    const size_t bytes = (size_t)atol(argument(i)) << 20;
    char* block = shmem_malloc(bytes);
    printf("%s MiB: %s\n", argument(i), block != NULL ? "granted" : "null");
    if (block == NULL) continue;
    shmem_char_p(block, 'a', right);
    shmem_char_p(block + bytes - 1, 'z', right);
    shmem_barrier_all();
    REQUIRE(block[0] == 'a' && block[bytes - 1] == 'z');
    shmem_free(block);
  }
  shmem_finalize();
}
