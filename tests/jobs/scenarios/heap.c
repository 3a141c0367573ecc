// How far the heap grows.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static long mebibytes_in_rollup(const char* field) {
  FILE* rollup = fopen("/proc/self/smaps_rollup", "r");
  REQUIRE(rollup != NULL);
  long kib = 0;
  for (char line[128]; fgets(line, sizeof line, rollup) != NULL;) {
    if (strncmp(line, field, strlen(field)) == 0) kib = atol(line + strlen(field));
  }
  fclose(rollup);
  return kib / 1024;
}

// Fills 8 MiB of a large block, and touches the rest here and there.
SCENARIO(huge_pages) {
  enum { MIB = 1 << 20 };
  shmem_init();
  volatile char* block = shmem_align(2 * MIB, 512 * MIB);
  for (long at = 0; at < 512 * MIB; at += at < 8 * MIB ? 1024 : MIB) block[at] = 1;
  for (int looks = 0; looks < 300 && mebibytes_in_rollup("ShmemPmdMapped:") < 8; ++looks) {
    usleep(10000);
    for (long at = 0; at < 8 * MIB; at += MIB) REQUIRE(block[at] == 1);
  }
  printf("%ld MiB in huge pages\n", mebibytes_in_rollup("ShmemPmdMapped:"));
  shmem_finalize();
}
