// PEs that start other processes.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "scenario.h"

enum { kThreads = 4, kForksPerThread = 10 };

static volatile long initialized[kThreads] = {1, 1, 1, 1};
static volatile long zeroed[kThreads];
static volatile long* heap;

static int status_of(pid_t child) {
  int status = 0;
  REQUIRE(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WEXITSTATUS(status);
}

static void fork_and_write(size_t slot) {
  int parent_wrote[2];
  REQUIRE(pipe(parent_wrote) == 0);
  initialized[slot] = zeroed[slot] = heap[slot] = 10;
  const pid_t child = fork();
  if (child == 0) {
    char byte = 0;
    REQUIRE(read(parent_wrote[0], &byte, 1) == 1);
    REQUIRE(initialized[slot] == 10 && zeroed[slot] == 10 && heap[slot] == 10);
    initialized[slot] = zeroed[slot] = heap[slot] = 30;
    _exit(0);
  }
  initialized[slot] = zeroed[slot] = 20;
  REQUIRE(write(parent_wrote[1], "", 1) == 1);
  REQUIRE(status_of(child) == 0);
  REQUIRE(initialized[slot] == 20 && zeroed[slot] == 20 && heap[slot] == 10);
  close(parent_wrote[0]);
  close(parent_wrote[1]);
}

static void* fork_repeatedly(void* slot) {
  for (int i = 0; i < kForksPerThread; ++i) fork_and_write((size_t)slot);
  return NULL;
}

// Shows that the PEs still reach each other's memory.
static void finish(void) {
  static int from_left;
  shmem_int_p(&from_left, 1, (shmem_my_pe() + 1) % shmem_n_pes());
  shmem_barrier_all();
  REQUIRE(from_left == 1);
  printf("PE %d is well\n", shmem_my_pe());
  shmem_finalize();
}

SCENARIO(fork_at_every_stage) {
  static long stand_in[kThreads];
  heap = stand_in;
  fork_and_write(0);
  shmem_init();
  heap = shmem_calloc(kThreads, sizeof(long));
  fork_and_write(0);
  finish();
  fflush(stdout);
  heap = stand_in;
  fork_and_write(0);
}

SCENARIO(fork_from_threads) {
  int level = 0;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level);
  heap = shmem_calloc(kThreads, sizeof(long));
  pthread_t threads[kThreads];
  for (size_t i = 0; i < kThreads; ++i) {
    REQUIRE(pthread_create(&threads[i], NULL, fork_repeatedly, (void*)i) == 0);
  }
  for (size_t i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  finish();
}

SCENARIO(child_exits_through_finalize) {
  shmem_init();
  atexit(shmem_finalize);
  const pid_t child = fork();
  if (child == 0) exit(5);
  REQUIRE(status_of(child) == 5);
  finish();
}

SCENARIO(child_calls_the_library) {
  shmem_init();
  if (shmem_my_pe() == 1) {
    const pid_t child = fork();
    if (child == 0) shmem_barrier_all();
    REQUIRE(status_of(child) == 1);
  }
  finish();
}

SCENARIO(run_with_system) {
  shmem_init();
  REQUIRE(system(argument(0)) == 0);
  finish();
}

SCENARIO(run_with_popen) {
  shmem_init();
  FILE* output = popen(argument(0), "r");
  char line[64];
  REQUIRE(output != NULL && fgets(line, sizeof line, output) != NULL && pclose(output) == 0);
  printf("read %s", line);
  finish();
}
