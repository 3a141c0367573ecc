// With -mcmodel=medium, each kind of large object has a section of its own, and that of the
// constants lies between two writable ones.
#include <shmem.h>

#include "require.h"

enum { kLarge = 30000, kLast = kLarge - 1 };

static const long constant[kLarge] = {[0] = 3, [kLast] = 4};
static long initialized[kLarge] = {[kLast] = 5};
static long zeroed[kLarge];
static long small = 6;

int main(int argc, char** argv) {
  (void)argv;
  shmem_init();
  const int other = 1 - shmem_my_pe();
  if (argc > 1) shmem_long_p((long*)&constant[kLast], 0, other);
  REQUIRE(shmem_long_g(&constant[kLast], other) == 4);
  REQUIRE(shmem_long_g(&initialized[kLast], other) == 5 && shmem_long_g(&small, other) == 6);
  const long* mapped = shmem_ptr(&constant[kLast], other);
  REQUIRE(mapped == NULL || *mapped == 4);
  shmem_barrier_all();

  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, zeroed, constant, kLarge);
  REQUIRE(zeroed[0] == 6 && zeroed[kLast] == 8);
  shmem_long_broadcast(SHMEM_TEAM_WORLD, initialized, constant, kLarge, 0);
  REQUIRE(initialized[0] == 3 && initialized[kLast] == 4);
  printf("PE %d is well\n", shmem_my_pe());
  shmem_finalize();
  return 0;
}
