/* GUPS, giga-updates a second: all PEs XOR random values into random words of one distributed
 * table. The updates are atomic, so not one may be lost.
 *
 *   oshcc -O3 gups.c -o gups && oshrun ./gups [LOG2_WORDS_PER_PE [IN_A_SESSION]] */
#include <inttypes.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

enum { UPDATES_PER_WORD = 4 };

typedef struct {
  uint64_t value;
  uint64_t word;
  int pe;
} Update;

/* SplitMix64 needs no state, so any PE can work out any other's updates. */
static Update nth_update(uint64_t n, uint64_t words, int npes) {
  uint64_t bits = (n + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  bits ^= bits >> 31;
  return (Update){
      .value = bits, .word = bits & (words - 1), .pe = (int)((bits >> 32) * npes >> 32)};
}

/* Each PE undoes the updates that were meant for it, without the library. Only zeros may remain. */
static uint64_t count_wrong_words(uint64_t* table, uint64_t words, uint64_t all_updates) {
  static uint64_t mine, total;
  const int me = shmem_my_pe();
  const int npes = shmem_n_pes();
  for (uint64_t n = 0; n < all_updates; n++) {
    const Update update = nth_update(n, words, npes);
    if (update.pe == me) table[update.word] ^= update.value;
  }
  for (uint64_t word = 0; word < words; word++) mine += table[word] != 0;
  shmem_sum_reduce(SHMEM_TEAM_WORLD, &total, &mine, 1);
  return total;
}

int main(int argc, char** argv) {
  shmem_init();
  const int me = shmem_my_pe();
  const int npes = shmem_n_pes();
  if (argc > 3) stop("usage: %s [LOG2_WORDS_PER_PE [IN_A_SESSION]]", argv[0]);
  const long in_a_session = argc > 2 ? parse_argument("IN_A_SESSION", argv[2], 0, 1) : 1;
  const long log2_words = argc > 1 ? parse_argument("LOG2_WORDS_PER_PE", argv[1], 0, 32) : 22;
  const uint64_t words = UINT64_C(1) << log2_words;
  const uint64_t all_updates = UPDATES_PER_WORD * words * npes;
  uint64_t* table = symmetric_zeros(words, sizeof *table);

  const double start = seconds_now();
  /* Between nodes, this lets thousands of updates share a message. */
  if (in_a_session) shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
  for (uint64_t n = me; n < all_updates; n += npes) {
    const Update update = nth_update(n, words, npes);
    shmem_atomic_xor(&table[update.word], update.value, update.pe);
  }
  shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
  shmem_barrier_all();
  const double seconds = seconds_now() - start;

  const uint64_t wrong = count_wrong_words(table, words, all_updates);
  if (me == 0) {
    printf("gups:   %" PRIu64 " updates to %" PRIu64 " words, %d PEs\n", all_updates, words * npes,
           npes);
    printf("speed:  %.4f GUPS (%.3f s)\n", (double)all_updates / seconds / 1e9, seconds);
    printf("result: %s (%" PRIu64 " wrong words)\n", wrong == 0 ? "correct" : "WRONG", wrong);
  }

  shmem_free(table);
  shmem_finalize();
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
