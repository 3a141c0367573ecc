// twin heap|put|get|broadcast: built twice, with a TWIN of equal length, so the sizes are equal.
#include <shmem.h>
#include <string.h>

#include "require.h"

static long variable;

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  shmem_init();
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();
  long* word = shmem_calloc(1, sizeof *word);
  if (strcmp(argv[1], "put") == 0) shmem_long_p(&variable, 1, (me + 1) % pes);
  if (strcmp(argv[1], "get") == 0) variable = shmem_long_g(&variable, (me + 1) % pes);
  if (strcmp(argv[1], "broadcast") == 0) {
    shmem_long_broadcast(SHMEM_TEAM_WORLD, &variable, word, 1, 0);
  }
  long alike = 0;
  printf("%s %d reaches", TWIN, me);
  for (int pe = 0; pe < pes; ++pe) {
    const int same = shmem_pe_accessible(pe);
    REQUIRE(shmem_addr_accessible(word, pe) && shmem_addr_accessible(&variable, pe) == same);
    shmem_long_atomic_inc(word, pe);
    if (!same) {
      REQUIRE(shmem_ptr(&variable, pe) == NULL);
      continue;
    }
    shmem_long_atomic_inc(&variable, pe);
    ++alike;
    printf(" %d", pe);
  }
  shmem_barrier_all();
  REQUIRE(*word == pes && variable == alike);
  puts("");
  shmem_finalize();
  return 0;
}
