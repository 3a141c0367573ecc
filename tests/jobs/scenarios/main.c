#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

enum { kMostScenarios = 64, kLongestLifeSeconds = 600 };

static struct {
  const char* name;
  void (*body)(void);
} scenarios[kMostScenarios];
static int scenario_count;

static char** arguments;
static int argument_count;

void add_scenario(const char* name, void (*body)(void)) {
  REQUIRE(scenario_count < kMostScenarios);
  scenarios[scenario_count].name = name;
  scenarios[scenario_count++].body = body;
}

const char* argument(int index) {
  REQUIRE(index < argument_count);
  return arguments[index];
}

int has_argument(const char* word) {
  for (int i = 0; i < argument_count; ++i) {
    if (strcmp(arguments[i], word) == 0) return 1;
  }
  return 0;
}

int launched_pe(void) {
  const char* text = getenv("OSHRUN_PE");
  return text != NULL ? atoi(text) : 0;
}

void announce_processes(void) {
  static int process;
  process = getpid();
  shmem_barrier_all();
  if (shmem_my_pe() == 0) {
    for (int pe = 0; pe < shmem_n_pes(); ++pe) {
      fprintf(stderr, "process %d: %d\n", pe, shmem_int_g(&process, pe));
    }
    fprintf(stderr, "parent: %d\n", getppid());
  }
  shmem_barrier_all();
  if (shmem_my_pe() == 0) fputs("ready\n", stderr);
}

void pause_milliseconds(int count) { poll(NULL, 0, count); }

void await_end_of_input(void) {
  while (getchar() != EOF) {
  }
}

void compute_for_ever(void) {
  for (volatile unsigned steps = 0;;) steps = steps + 1;
}

SCENARIO(hello) {
  static int from_left = -1;
  shmem_init();
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();
  shmem_int_p(&from_left, me, (me + 1) % pes);
  shmem_barrier_all();
  REQUIRE(from_left == (me + pes - 1) % pes);
  printf("PE %d of %d\n", me, pes);
  shmem_finalize();
}

int main(int argc, char** argv) {
  REQUIRE(argc >= 2);
  arguments = argv + 2;
  argument_count = argc - 2;
  alarm(kLongestLifeSeconds);  // In case the driver is killed before it has cleaned up.
  for (int i = 0; i < scenario_count; ++i) {
    if (strcmp(scenarios[i].name, argv[1]) != 0) continue;
    scenarios[i].body();
    return 0;
  }
  fprintf(stderr, "no scenario is called %s\n", argv[1]);
  return 99;
}
