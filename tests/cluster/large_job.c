// The job of scripts/scale-test: start-up, a halo exchange, some collectives and finalize. It
// checks the results, and PE 0 prints what each part has cost.
#include <glob.h>
#include <shmemx.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "require.h"

enum { kSides = 4, kEdge = 128, kSteps = 10, kRounds = 5 };

static int me, pes;

// The hosts are namespaces of one machine, and so have one clock.
static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double part_began;

static void end_part(const char* name) {
  if (me == 0) printf("%-40s %8.2f s\n", name, now() - part_began);
  fflush(stdout);
  part_began = now();
}

static void print_spread(const char* name, long value) {
  static long own, sum, most;
  own = value;
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &own, 1);
  shmem_long_max_reduce(SHMEM_TEAM_WORLD, &most, &own, 1);
  if (me == 0) printf("%-40s %8.1f on average, %ld at most\n", name, (double)sum / pes, most);
}

// The number after `label` in a file of /proc, or 0 if its process has gone.
static long number_in(const char* path, const char* label) {
  FILE* file = fopen(path, "r");
  if (file == NULL) return 0;
  long number = 0;
  for (char line[256]; fgets(line, sizeof line, file) != NULL;) {
    if (strncmp(line, label, strlen(label)) == 0) number = strtol(line + strlen(label), NULL, 10);
  }
  fclose(file);
  return number;
}

// The hosts share one list of processes, which has the launcher's too. Shared pages count once.
static long kib_of_all_processes(void) {
  glob_t files;
  REQUIRE(glob("/proc/[0-9]*/smaps_rollup", 0, NULL, &files) == 0);
  long sum = 0;
  for (size_t index = 0; index < files.gl_pathc; ++index) {
    sum += number_in(files.gl_pathv[index], "Pss:");
  }
  globfree(&files);
  return sum;
}

// On a torus whose rows are nodes. Sides 0 and 1 face each other, as do 2 and 3.
static int neighbour(int side) {
  const int width = shmem_team_n_pes(SHMEM_TEAM_SHARED);
  const int direction = side % 2 == 0 ? 1 : -1;
  if (side < 2) return me - me % width + (me + width + direction) % width;
  return (me + pes + direction * width) % pes;
}

// A neighbour may be one step ahead, so the steps take turns with two halos.
static void exchange_halos(long first, long last) {
  static long halos[2][kSides][kEdge];
  static uint64_t arrivals[kSides];
  for (long step = first; step <= last; ++step) {
    long edge[kEdge];
    for (long cell = 0; cell < kEdge; ++cell) edge[cell] = (step * pes + me) * kEdge + cell;
    for (int side = 0; side < kSides; ++side) {
      shmem_long_put_signal(halos[step % 2][side ^ 1], edge, kEdge, &arrivals[side ^ 1], 1,
                            SHMEM_SIGNAL_ADD, neighbour(side));
    }
    shmem_fence();
    for (int side = 0; side < kSides; ++side) {
      shmem_signal_wait_until(&arrivals[side], SHMEM_CMP_GE, (uint64_t)step);
      for (long cell = 0; cell < kEdge; ++cell) {
        REQUIRE(halos[step % 2][side][cell] == (step * pes + neighbour(side)) * kEdge + cell);
      }
    }
  }
  shmem_barrier_all();
}

static void run_collectives(void) {
  static long own, sum, announced;
  long* all = shmem_malloc((size_t)pes * sizeof *all);
  REQUIRE(all != NULL);
  for (int round = 0; round < kRounds; ++round) {
    own = me + round;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &own, 1);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, &announced, &own, 1, pes - 1);
    shmem_long_fcollect(SHMEM_TEAM_WORLD, all, &own, 1);
    REQUIRE(sum == (long)pes * (pes - 1) / 2 + (long)pes * round);
    REQUIRE(announced == pes - 1 + round);
    for (int pe = 0; pe < pes; ++pe) REQUIRE(all[pe] == pe + round);
    shmem_barrier_all();
  }
  shmem_free(all);
}

// large_job LAUNCH_TIME, in seconds since the epoch.
int main(int argc, char** argv) {
  static double started, last_started;
  REQUIRE(argc == 2);
  started = now();
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  shmem_double_max_reduce(SHMEM_TEAM_WORLD, &last_started, &started, 1);
  if (me == 0) printf("%-40s %8.2f s\n", "launch", last_started - strtod(argv[1], NULL));
  part_began = last_started;
  end_part("shmem_init and a first reduction");
  exchange_halos(1, 1);
  end_part("a halo exchange that has to connect");
  exchange_halos(2, 1 + kSteps);
  end_part("10 more halo exchanges");
  run_collectives();
  end_part("5 rounds of 4 collectives");

  uint64_t connections = 0;
  REQUIRE(pgas_counter("net.connections", &connections) == PGAS_OK);
  print_spread("connections of a PE", (long)connections);
  print_spread("threads of a PE", number_in("/proc/self/status", "Threads:"));
  print_spread("peak resident KiB of a PE", number_in("/proc/self/status", "VmHWM:"));
  if (me == 0) printf("%-40s %8ld MiB\n", "memory of all processes", kib_of_all_processes() / 1024);
  shmem_barrier_all();

  part_began = now();
  shmem_finalize();
  end_part("shmem_finalize");
  return 0;
}
