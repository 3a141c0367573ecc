/* Times puts between two nodes, as perftest's ib_write_lat and ib_write_bw time RDMA writes.
 *
 *   PGAS_PES_PER_NODE=1 oshrun -np 2 ./network [ROW...] */
#include "harness.h"

enum { BLOCK = 64 * KIB, WINDOW = 64 };

static char *source, *target;

static void post(void) { shmem_long_p(flag, turn, peer); }
static void await(void) { shmem_long_wait_until(flag, SHMEM_CMP_GE, turn); }

/* clang-format off */
REPEAT(round_trip, turn++; if (me == 0) post(); await(); if (me == 1) post())
REPEAT(stream, shmem_putmem_nbi(target, source, bytes, peer); if (i % WINDOW == WINDOW - 1) shmem_quiet())
/* clang-format on */

static const struct Row ROWS[] = {
    {"round_trip", PAIR, round_trip, bare_round_trip, 0},
    {"stream_64k", FIRST, stream, NULL, BLOCK},
};

int main(int argc, char** argv) {
  start();
  sample_length_ns *= 10; /* A sample ends with a barrier, which is slow here. */
  source = zeroed(BLOCK), target = zeroed(BLOCK);
  measure_rows(ROWS, sizeof ROWS / sizeof *ROWS, argc, argv);
  shmem_finalize();
  return 0;
}
