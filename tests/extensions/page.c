// Runs the samples of docs/runtimes.md.
#include "require.h"
#include "samples.inc"

static int polls;

static int count_poll(void* unused) {
  (void)unused;
  return ++polls < 10;
}

// A runtime may start the library before main.
__attribute__((constructor)) static void start(void) { shmem_init(); }

int main(void) {
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();
  REQUIRE(read_from_root(42) == 42);

  static double tile[8][8];
  for (int row = 0; row < 8; row++) tile[row][2] = me + row;
  shmem_barrier_all();
  double column[8];
  int arrived = 0;
  fetch_column(column, tile, 2, (me + 1) % pes, &arrived);
  pgas_request none = NULL;
  while (!arrived) pgas_test(&none, NULL);
  REQUIRE(column[7] == (me + 1) % pes + 7);

  const Best best = best_of_my_parity(me == 0 ? 5.0 : 1.0);
  REQUIRE(best.pe == me % 2 && best.score == (me % 2 == 0 ? 5.0 : 1.0));

  run_tasks_while_waiting(count_poll);
  shmem_finalize();
  return 0;
}
