// What the heaps cost the host.
#include <dirent.h>
#include <fcntl.h>
#include <shmemx.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "scenario.h"

// The slack is for the huge pages that a block shares with others, and for the library's own use.
enum { kMiB = 1 << 20, kLarge = 48 * kMiB, kSlack = 12 * kMiB };

typedef struct {
  long resident;
  long in_file;  // A page that is only unmapped still counts here.
} Cost;

static long resident_shared_bytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  REQUIRE(status != NULL);
  long kib = -1;
  for (char line[256]; fgets(line, sizeof line, status) != NULL;) {
    if (strncmp(line, "RssShmem:", 9) == 0) kib = atol(line + 9);
  }
  fclose(status);
  REQUIRE(kib >= 0);
  return kib * 1024;
}

static long bytes_in_heap_file(void) {
  DIR* descriptors = opendir("/proc/self/fd");
  REQUIRE(descriptors != NULL);
  struct stat file = {.st_blocks = -1};
  for (const struct dirent* entry; (entry = readdir(descriptors)) != NULL;) {
    char target[64] = "";
    if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
        strstr(target, "memfd:pgas-heap") != NULL) {
      REQUIRE(fstat(atoi(entry->d_name), &file) == 0);
    }
  }
  closedir(descriptors);
  REQUIRE(file.st_blocks >= 0);
  return file.st_blocks * 512;
}

static Cost at_start;

static Cost cost(void) {
  return (Cost){resident_shared_bytes() - at_start.resident,
                bytes_in_heap_file() - at_start.in_file};
}

static void start(void) {
  shmem_init();
  at_start = cost();
}

static int costs_little(void) {
  const Cost now = cost();
  return now.resident < kSlack && now.in_file < kSlack;
}

// Pages that are kept for a loop go back a little later.
static int comes_to_cost_little(void) {
  for (int looks = 0; looks < 3000 && !costs_little(); ++looks) pause_milliseconds(10);
  return costs_little();
}

static void fill(char* block) {
  REQUIRE(block != NULL);
  memset(block, 1, kLarge);
  REQUIRE(bytes_in_heap_file() >= kLarge);
}

static int is_all(const char* block, size_t bytes, char value) {
  return block[0] == value && memcmp(block, block + 1, bytes - 1) == 0;
}

static char* allocate(size_t bytes) {
  return has_argument("local") ? shmemx_local_alloc(bytes, 0) : shmem_malloc(bytes);
}

static void release(char* block) {
  has_argument("local") ? shmemx_local_free(block) : shmem_free(block);
}

// freed_pages local|symmetric: frees a block once, and then in a loop, between two that stay.
SCENARIO(freed_pages) {
  enum { kNeighbour = 5000 };
  start();
  char* before = memset(allocate(kNeighbour), 'b', kNeighbour);
  char* block = allocate(kLarge);
  char* after = memset(allocate(kNeighbour), 'a', kNeighbour);
  fill(block);
  REQUIRE(!costs_little());
  release(block);
  REQUIRE(comes_to_cost_little());
  for (int round = 0; round < 3; ++round) {
    fill(block = allocate(kLarge));
    release(block);
  }
  REQUIRE(comes_to_cost_little());
  REQUIRE(is_all(before, kNeighbour, 'b') && is_all(after, kNeighbour, 'a'));
  shmem_finalize();
}

SCENARIO(shrunk_block) {
  start();
  char* block = shmem_malloc(kLarge);
  fill(block);
  block = shmem_realloc(block, kMiB);
  REQUIRE(comes_to_cost_little() && is_all(block, kMiB, 1));
  shmem_finalize();
}

SCENARIO(calloc_of_absent_pages) {
  start();
  char* block = shmem_calloc(kLarge, 1);
  REQUIRE(costs_little());
  fill(block);
  shmem_free(block);
  REQUIRE(comes_to_cost_little());
  block = shmem_calloc(kLarge, 1);
  REQUIRE(block != NULL && costs_little() && is_all(block, kLarge, 0));
  shmem_finalize();
}

// Another PE writes the blocks, so their owner has never touched some of the pages.
SCENARIO(calloc_of_used_pages) {
  const size_t sizes[] = {100, 300001, 5 * kMiB + 3, 9 * kMiB + 77, 3 * kMiB, 9 * kMiB + 4097};
  enum { kMost = 10 * kMiB };
  char* ones = memset(malloc(kMost), 1, kMost);
  shmem_init();
  REQUIRE(shmem_malloc(24) != NULL);  // No later block starts at the start of a page.
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; ++i) {
    char* block = shmem_malloc(sizes[i]);
    shmem_putmem(block, ones, sizes[i], (shmem_my_pe() + 1) % shmem_n_pes());
    shmem_free(block);
    block = shmem_calloc(sizes[i], 1);
    REQUIRE(block != NULL && is_all(block, sizes[i], 0));
    shmem_free(block);
  }
  shmem_finalize();
  free(ones);
}

// For two PEs with a budget of about 450 MiB: each kind of block fits alone, but not both.
SCENARIO(one_budget) {
  enum { kSymmetric = 150 * kMiB, kLocal = 200 * kMiB };
  start();
  const int takes_local = shmem_my_pe() == 1;
  void* local = takes_local ? shmemx_local_alloc(kLocal, 0) : NULL;
  REQUIRE(!takes_local || local != NULL);
  void* small = shmem_malloc(8);
  REQUIRE(shmem_malloc(kSymmetric) == NULL && shmem_calloc(kSymmetric, 1) == NULL);
  REQUIRE(small != NULL && shmem_realloc(small, kSymmetric) == NULL);
  shmemx_local_free(local);
  shmem_barrier_all();

  void* symmetric = shmem_malloc(kSymmetric);
  REQUIRE(symmetric != NULL && shmemx_local_alloc(kLocal, 0) == NULL);
  shmem_barrier_all();
  shmem_free(symmetric);
  REQUIRE(!takes_local || shmemx_local_alloc(kLocal, 0) != NULL);
  REQUIRE(costs_little());
  shmem_finalize();
}
