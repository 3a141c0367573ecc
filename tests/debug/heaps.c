// What --check, AddressSanitizer and Valgrind must make of the heaps. PE 1 makes each mistake.
#include <shmemx.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "here.h"

enum { kMiB = 1 << 20 };

// Makes a block in the way that the first argument names.
static char* make_block(size_t bytes) {
  const char* way = argument(0);
  if (strcmp(way, "calloc") == 0) return shmem_calloc(bytes, 1);
  if (strcmp(way, "align") == 0) return shmem_align(256, bytes);
  if (strcmp(way, "grown") == 0) return shmem_realloc(shmem_malloc(bytes / 2), bytes);
  if (strcmp(way, "shrunk") == 0) return shmem_realloc(shmem_malloc(bytes * 2), bytes);
  if (strcmp(way, "local") == 0) return shmemx_local_alloc(bytes, 0);
  return shmem_malloc(bytes);
}

SCENARIO(overrun) {
  shmem_init();
  const size_t bytes = strtoul(argument(1), NULL, 0);
  volatile char* block = make_block(bytes);
  make_block(bytes);
  block[bytes - 1] = 1;
  if (shmem_my_pe() == 1) HERE(block[bytes] = 1);
  shmem_finalize();
}

SCENARIO(stale) {
  shmem_init();
  const size_t bytes = strtoul(argument(1), NULL, 0);
  char* block = make_block(bytes);
  make_block(bytes);
  if (has_argument("moved")) {
    shmem_realloc(block, 2 * bytes);
  } else {
    has_argument("local") ? shmemx_local_free(block) : shmem_free(block);
  }
  for (int i = 0; has_argument("reused") && i < 100; ++i) shmem_free(make_block(bytes));
  if (has_argument("reused")) make_block(bytes);
  if (shmem_my_pe() == 1 && has_argument("put")) HERE(shmem_char_p(block, 1, 0));
  if (shmem_my_pe() == 1) HERE(*(volatile char*)block = 1);
  shmem_finalize();
}

// Each PE fills the next one's block, and finds its own filled.
static void pass_round(char* block, size_t bytes, char value) {
  char* source = shmemx_local_alloc(bytes, 0);
  memset(source, value, bytes);
  shmem_putmem(block, source, bytes, (shmem_my_pe() + 1) % shmem_n_pes());
  shmem_barrier_all();
  REQUIRE(memcmp(block, source, bytes) == 0);
  shmem_getmem(source, block, bytes, (shmem_my_pe() + 1) % shmem_n_pes());
  shmemx_local_free(source);
}

// Right to the last byte. The sizes are odd, and lie on both sides of the quarantine's limit.
SCENARIO(churn) {
  const size_t sizes[] = {1, 13, 64, 4099, 7 * kMiB + 1, 9 * kMiB + 3};
  for (int run = 0; run < 2; ++run) {
    shmem_init();
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; ++i) {
      const size_t bytes = sizes[i];
      char* block = shmem_calloc(bytes, 1);
      char* aligned = shmem_align(4096, bytes);
      REQUIRE(block[0] == 0 && block[bytes - 1] == 0 && (uintptr_t)aligned % 4096 == 0);
      shmem_barrier_all();
      pass_round(block, bytes, 1);
      pass_round(aligned, bytes, 2);
      block = shmem_realloc(block, 2 * bytes + 1);
      REQUIRE(block[bytes - 1] == 1);
      shmem_barrier_all();
      pass_round(block, 2 * bytes + 1, 3);
      block = shmem_realloc(block, bytes);
      REQUIRE(block[bytes - 1] == 3);
      shmem_free(block);
      if (i != 0) shmem_free(aligned);
    }
    if (run == 1 && has_argument("global_exit")) shmem_global_exit(0);
    shmem_finalize();
  }
}

static volatile char* kept;

static void read_what_is_kept(void) { REQUIRE(*kept == 0); }

// The handler runs after the finalize that start_pes leaves to the exit.
SCENARIO(read_at_exit) {
  atexit(read_what_is_kept);
  start_pes(0);
  kept = shmem_calloc(1, 1);
}

// Prints which of many random requests a small heap has granted. The contents must survive them.
SCENARIO(crowd) {
  enum { kBlocks = 12 };
  char* blocks[kBlocks] = {0};
  shmem_init();
  unsigned seed = 1;
  for (int step = 0; step < 2000; ++step) {
    const int index = rand_r(&seed) % kBlocks;
    const size_t bytes = 1 + (size_t)rand_r(&seed) % (rand_r(&seed) % 2 ? 12 * kMiB : 4096);
    char* block = blocks[index];
    REQUIRE(block == NULL || block[0] == index);
    if (block != NULL && rand_r(&seed) % 2) {
      shmem_free(block);
      blocks[index] = NULL;
      continue;
    }
    const size_t alignment = (size_t)8 << rand_r(&seed) % 23;
    char* granted = block != NULL ? shmem_realloc(block, bytes) : shmem_align(alignment, bytes);
    if (shmem_my_pe() == 0) putchar(granted != NULL ? '+' : '-');
    if (granted == NULL) continue;
    REQUIRE(block != NULL ? granted[0] == index : (uintptr_t)granted % alignment == 0);
    granted[0] = granted[bytes - 1] = (char)index;
    blocks[index] = granted;
  }
  shmem_finalize();
}
