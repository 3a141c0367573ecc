// Which process a PE allows to trace it, as a kernel with Yama would see.
#include <pgas/am.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "scenario.h"

static int tracer;

// Replaces the C library's. No option that we use takes more than one argument.
int prctl(int option, ...) {
  va_list arguments;
  va_start(arguments, option);
  const long value = va_arg(arguments, long);
  va_end(arguments);
  if (option == PR_SET_PTRACER) tracer = (int)value;
  return (int)syscall(SYS_prctl, option, value, 0, 0, 0);
}

static int parent_of(int process) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/stat", process);
  FILE* status = fopen(path, "r");
  int parent = 0;
  REQUIRE(status != NULL && fscanf(status, "%*d (%*[^)]) %*c %d", &parent) == 1);
  fclose(status);
  return parent;
}

// The first process is above everything, and so is no answer.
SCENARIO(above_neighbours) {
  shmem_init();
  pgas_channel channel = NULL;
  REQUIRE(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel) == PGAS_OK);
  shmem_barrier_all();
  const int neighbour = shmem_my_pe() ^ 1;
  REQUIRE(shmem_ptr(&tracer, neighbour) != NULL);
  const int theirs = shmem_int_g(&tracer, neighbour);
  int above = getppid();
  while (above > 1 && above != theirs) above = parent_of(above);
  puts(above > 1 ? "may read" : "may not read");
  shmem_finalize();
}
