/* Times rows of work, each beside its floor, in portable OpenSHMEM.
 *
 * Prints "row ns floor_ns" per line ("-" where there is no floor), each the median of REPEATS. */
#ifndef PGAS_BENCH_HARNESS_H
#define PGAS_BENCH_HARNESS_H

#include <shmem.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEEP_ORDER() __asm__ volatile("" ::: "memory")
#ifdef __x86_64__
#define RELAX() __builtin_ia32_pause()
#else
#define RELAX() KEEP_ORDER()
#endif

#define REPEAT(name, ...)               \
  static inline void name(long count) { \
    for (long i = 0; i < count; i++) {  \
      __VA_ARGS__;                      \
      KEEP_ORDER();                     \
    }                                   \
  }

enum { KIB = 1024, MIB = KIB * KIB, REPEATS = 7 };
static double sample_length_ns = 1e7;

typedef void Work(long count);
enum Who { FIRST, PAIR, ALL };

struct Row {
  const char* name;
  enum Who who;
  Work *library, *bare;
  size_t bytes;
};

static int me, npes, peer;
static long *flag, *peer_flag, *verdict, turn;
static size_t bytes;

static void bare_post(long value) { __atomic_store_n(peer_flag, value, __ATOMIC_RELEASE); }
static void bare_await(long value) {
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) < value) RELAX();
}

/* clang-format off */
__attribute__((unused)) REPEAT(bare_round_trip, turn++; if (me == 0) bare_post(turn); bare_await(turn);
       if (me == 1) bare_post(turn))
    /* clang-format on */

    static double now_ns(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

static double sample_ns(Work* run, enum Who who, long count) {
  shmem_barrier_all();
  double began = now_ns();
  if (who == ALL || me <= (who == PAIR)) run(count);
  shmem_barrier_all();
  return now_ns() - began;
}

/* Doubles the count until a sample is long enough. PE 0 decides, so that every PE agrees. */
static long calibrate(Work* run, enum Who who) {
  sample_ns(run, who, 2);
  for (long count = 2;; count *= 2) {
    double first = sample_ns(run, who, count), second = sample_ns(run, who, count);
    *verdict = first >= sample_length_ns && second >= sample_length_ns;
    shmem_barrier_all();
    if (shmem_long_g(verdict, 0)) return count;
  }
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median(double* samples) {
  qsort(samples, REPEATS, sizeof *samples, ascending);
  return samples[REPEATS / 2];
}

static void measure(const struct Row* row) {
  double library[REPEATS], bare[REPEATS];
  int has_floor = row->bare && peer_flag && npes == 2;
  bytes = row->bytes;
  long count = calibrate(row->library, row->who);
  long bare_count = has_floor ? calibrate(row->bare, row->who) : 0;
  for (int r = 0; r < REPEATS; r++) {
    library[r] = sample_ns(row->library, row->who, count) / (double)count;
    if (has_floor) bare[r] = sample_ns(row->bare, row->who, bare_count) / (double)bare_count;
  }
  if (me != 0) return;
  printf("%-17s %12.2f ", row->name, median(library));
  has_floor ? printf("%12.2f\n", median(bare)) : printf("%12s\n", "-");
  fflush(stdout);
}

/* For a failure that every PE has found. */
__attribute__((noreturn)) static void fail(const char* format, ...) {
  va_list values;
  va_start(values, format);
  if (me == 0) vfprintf(stderr, format, values);
  va_end(values);
  shmem_barrier_all();
  shmem_global_exit(2);
  abort(); /* Not every library declares that the exit never returns. */
}

static const struct Row* row_named(const struct Row* rows, size_t count, const char* name) {
  for (size_t r = 0; r < count; r++) {
    if (strcmp(rows[r].name, name) == 0) return &rows[r];
  }
  fail("there is no row named '%s'\n", name);
}

static void* zeroed(size_t size) {
  void* block = shmem_align(4 * KIB, size);
  if (!block) fail("the symmetric heap is too small: raise SHMEM_SYMMETRIC_SIZE\n");
  return memset(block, 0, size);
}

static void start(void) {
  shmem_init();
  me = shmem_my_pe(), npes = shmem_n_pes(), peer = (me ^ 1) % npes;
  if (npes < 2) fail("at least 2 PEs are needed\n");
  flag = (long*)zeroed(64), verdict = (long*)zeroed(64);
  peer_flag = (long*)shmem_ptr(flag, peer);
}

/* Those that the command line names, or else all. */
static void measure_rows(const struct Row* rows, size_t count, int argc, char** argv) {
  for (int a = 1; a < argc; a++) measure(row_named(rows, count, argv[a]));
  for (size_t r = 0; argc == 1 && r < count; r++) measure(&rows[r]);
}

#endif
