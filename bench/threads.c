/* Times puts from one thread and from two, each with a private context.
 *
 *   oshrun -np 2 --bind-to none ./threads [ROW...] */
#include <pthread.h>

#include "harness.h"

enum { SLOTS = 512, MOST_THREADS = 2 };

static long* words;

struct Share {
  long* words;
  long count;
};

static void* put_share(void* argument) {
  const struct Share share = *(const struct Share*)argument;
  shmem_ctx_t context;
  if (shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) != 0) abort();
  for (long i = 0; i < share.count; i++)
    shmem_ctx_long_p(context, share.words + i % SLOTS, i, peer);
  shmem_ctx_destroy(context);
  return NULL;
}

static void put_in_threads(int threads, long count) {
  pthread_t started[MOST_THREADS];
  struct Share shares[MOST_THREADS];
  for (int t = 0; t < threads; t++) {
    shares[t] = (struct Share){words + 2 * t * SLOTS, count / threads};
    if (pthread_create(&started[t], NULL, put_share, &shares[t]) != 0) abort();
  }
  for (int t = 0; t < threads; t++) pthread_join(started[t], NULL);
}

static void one_thread(long count) { put_in_threads(1, count); }
static void two_threads(long count) { put_in_threads(2, count); }

static const struct Row ROWS[] = {
    {"one_thread", FIRST, one_thread, NULL, 0},
    {"two_threads", FIRST, two_threads, NULL, 0},
};

int main(int argc, char** argv) {
  int level = 0;
  if (shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level) != 0) abort();
  start();
  sample_length_ns *= 10; /* Each sample starts its threads. */
  words = zeroed(2 * MOST_THREADS * SLOTS * sizeof *words);
  measure_rows(ROWS, sizeof ROWS / sizeof *ROWS, argc, argv);
  shmem_finalize();
  shmem_finalize();
  return 0;
}
