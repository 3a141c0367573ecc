/* Times fine-grained operations on random words of the next PE, written the plain way, beside the
 * same work packed by hand into bulk puts. Prints "row ns_per_operation ns_by_hand", and checks
 * each result.
 *
 *   oshcc -O2 irregular.c -o irregular && oshrun -np 2 ./irregular [OPERATIONS_PER_PE] */
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define HAS_1_5 (SHMEM_MAJOR_VERSION > 1 || SHMEM_MINOR_VERSION >= 5)
enum { kWords = 1 << 17, kPack = 4096 };

static long *table, *requests, *replies;  // Symmetric.
static long *indices, *results;           // Private.
static long count;
static int next, previous;

// A signal that is a global variable tends to share its cache line with others, which its owner
// reads. Each signal from a neighbour then takes that line away. The second has a line to itself.
static uint64_t signals;
static _Alignas(128) uint64_t lone_signals[128 / sizeof(uint64_t)];

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

static void require(int holds, const char* row) {
  if (holds) return;
  fprintf(stderr, "%s: wrong result\n", row);
  shmem_global_exit(1);
}

static void update_by_hand(void) {
  for (long at = 0; at < count; at += kPack) {
    shmem_long_put(requests, indices + at, kPack, next);
    shmem_barrier_all();
    for (long i = 0; i < kPack; i++) table[requests[i]]++;
    shmem_barrier_all();
  }
}

static void gather_by_hand(void) {
  for (long at = 0; at < count; at += kPack) {
    shmem_long_put(requests, indices + at, kPack, next);
    shmem_barrier_all();
    for (long i = 0; i < kPack; i++) requests[i] = table[requests[i]];
    shmem_long_put(replies, requests, kPack, previous);
    shmem_barrier_all();
    for (long i = 0; i < kPack; i++) results[at + i] = replies[i];
  }
}

static void add(void) {
  for (long i = 0; i < count; i++) shmem_long_atomic_add(table + indices[i], 1, next);
}

static void put(void) {
  for (long i = 0; i < count; i++) shmem_long_p(table + indices[i], -1, next);
}

static void get_nbi(void) {
  for (long i = 0; i < count; i++) shmem_long_get_nbi(results + i, table + indices[i], 1, next);
}

static void iget(void) {
  for (long at = 0; at < count; at += kPack)
    shmem_long_iget(results + at, table, 1, 3, kPack, next);
}

#if HAS_1_5
static void fetch_add_nbi(void) {
  for (long i = 0; i < count; i++) {
    shmem_long_atomic_fetch_add_nbi(results + i, table + indices[i], 1, next);
  }
}

static void put_with(uint64_t* signal) {
  static const long value = -1;
  for (long i = 0; i < count; i++) {
    shmem_long_put_signal_nbi(table + indices[i], &value, 1, signal, 1, SHMEM_SIGNAL_ADD, next);
  }
}

static void put_signal_nbi(void) { put_with(&signals); }
static void put_lone_signal_nbi(void) { put_with(lone_signals); }
#endif

// All PEs draw the same indices, so each can tell what its own table must hold.
static int was_counted(void) {
  for (long i = 0; i < count; i++) table[indices[i]]--;
  for (long i = 0; i < kWords; i++) {
    if (table[i] != i) return 0;
  }
  return 1;
}

#if HAS_1_5
// A word that was raised n times has given out each of its first n values once.
static int was_fetched(void) {
  long excess = 0;
  for (long i = 0; i < count; i++) excess += results[i] - indices[i];
  for (long i = 0; i < kWords; i++) excess -= (table[i] - i) * (table[i] - i - 1) / 2;
  return excess == 0 && was_counted();
}
#endif

static int was_overwritten(void) {
  for (long i = 0; i < count; i++) {
    if (table[indices[i]] != -1) return 0;
  }
  return 1;
}

static int was_gathered(void) {
  for (long i = 0; i < count; i++) {
    if (results[i] != indices[i]) return 0;
  }
  return 1;
}

static int was_strided(void) {
  for (long i = 0; i < count; i++) {
    if (results[i] != i % kPack * 3) return 0;
  }
  return 1;
}

static double timed(const char* row, void (*work)(void), int (*is_right)(void)) {
  for (long i = 0; i < kWords; i++) table[i] = i;
  for (long i = 0; i < count; i++) results[i] = -2;
  shmem_barrier_all();
  const double start = now();
  work();
  shmem_barrier_all();
  const double each = (now() - start) / count;
  require(is_right(), row);
  shmem_barrier_all();
  return each;
}

static void report(const char* row, void (*work)(void), int (*is_right)(void), double by_hand) {
  const double each = timed(row, work, is_right);
  if (shmem_my_pe() == 0) printf("%s %.1f %.1f\n", row, each, by_hand);
}

int main(int argc, char** argv) {
  shmem_init();
  count = ((argc > 1 ? atol(argv[1]) : 100000) + kPack - 1) / kPack * kPack;
  next = (shmem_my_pe() + 1) % shmem_n_pes();
  previous = (shmem_my_pe() + shmem_n_pes() - 1) % shmem_n_pes();
  table = shmem_malloc(kWords * sizeof(long));
  requests = shmem_malloc(kPack * sizeof(long));
  replies = shmem_malloc(kPack * sizeof(long));
  indices = malloc(count * sizeof(long));
  results = malloc(count * sizeof(long));
  for (long i = 0; i < count; i++) indices[i] = rand() % kWords;

  timed("warm_up", gather_by_hand, was_gathered);
  const double update = timed("update_by_hand", update_by_hand, was_counted);
  const double gather = timed("gather_by_hand", gather_by_hand, was_gathered);
  report("add", add, was_counted, update);
  report("p", put, was_overwritten, update);
  report("get_nbi", get_nbi, was_gathered, gather);
  report("iget", iget, was_strided, gather);
#if HAS_1_5
  report("fetch_add_nbi", fetch_add_nbi, was_fetched, gather);
  report("put_signal_nbi", put_signal_nbi, was_overwritten, update);
  require(signals == (uint64_t)count, "put_signal_nbi");
  report("put_lone_signal_nbi", put_lone_signal_nbi, was_overwritten, update);
  require(lone_signals[0] == (uint64_t)count, "put_lone_signal_nbi");
#endif
  shmem_finalize();
}
