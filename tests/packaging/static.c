// What differs in a static program, where the C library's variables lie among the program's.
#include <pshmem.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "scenario.h"

enum { kThreads = 3, kForks = 100 };

static long from_left;
static int right(void) { return (shmem_my_pe() + 1) % shmem_n_pes(); }

static atomic_bool stop;

static void* allocate(void* unused) {
  void* volatile block = malloc(100);
  free(block);
  return unused;
}

static void* start_threads(void* unused) {
  while (!stop) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, allocate, NULL) == 0 && pthread_join(thread, NULL) == 0);
  }
  return unused;
}

static void fork_a_child_with_a_thread(void) {
  const pid_t child = fork();
  if (child == 0) {
    pthread_t thread;
    from_left = 1;
    _exit(pthread_create(&thread, NULL, allocate, NULL) || pthread_join(thread, NULL));
  }
  int status = 1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0 && from_left == 0);
}

// Each child resets the C library's locks and lists of threads, which must not be the parent's.
SCENARIO(fork_among_busy_threads) {
  shmem_init();
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) {
    REQUIRE(pthread_create(&threads[i], NULL, start_threads, NULL) == 0);
  }
  for (int i = 0; i < kForks; ++i) fork_a_child_with_a_thread();
  stop = 1;
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  shmem_finalize();
}

static pthread_t bystander;
static bool join_during_fork;

// The last seek of the snapshot fails, just before the system call. The link wraps lseek.
// NOLINTBEGIN(readability-identifier-naming): the linker chooses the names.
off_t __real_lseek(int file, off_t offset, int whence);
off_t __wrap_lseek(int file, off_t offset, int whence) {
  const off_t result = __real_lseek(file, offset, whence);
  if (result < 0 && join_during_fork) join_during_fork = pthread_join(bystander, NULL) != 0;
  return result;
}
// NOLINTEND(readability-identifier-naming)

static void* do_nothing(void* unused) { return unused; }

SCENARIO(join_between_snapshot_and_fork) {
  REQUIRE(pthread_create(&bystander, NULL, do_nothing, NULL) == 0);
  join_during_fork = true;
  fork_a_child_with_a_thread();
  REQUIRE(!join_during_fork);
}

static int barriers;

void shmem_barrier_all(void) {
  ++barriers;
  pshmem_barrier_all();
}

SCENARIO(interposed) {
  shmem_init();
  shmem_barrier_all();
  REQUIRE(barriers == 1);
  shmem_finalize();
}

// The library must be ready before the program's first constructor, and until its last destructor.
__attribute__((constructor(101))) static void start(void) {
  pthread_t thread;
  if (getenv("OUTSIDE_MAIN") == NULL) return;
  REQUIRE(pthread_create(&thread, NULL, start_threads, NULL) == 0);
  shmem_init();
  stop = 1;
  pthread_join(thread, NULL);
}

__attribute__((destructor(101))) static void finish(void) {
  if (getenv("OUTSIDE_MAIN") == NULL) return;
  shmem_barrier_all();
  if (shmem_my_pe() == 0) printf("%ld\n", from_left);
}

SCENARIO(store_to_the_right) {
  long* mapped = shmem_ptr(&from_left, right());
  REQUIRE(mapped != NULL);
  *mapped = 42;
}

static void say_goodbye(void) { printf("goodbye\n"); }

SCENARIO(global_exit) {
  shmem_init();
  atexit(say_goodbye);
  shmem_barrier_all();
  if (shmem_my_pe() == 1) shmem_global_exit(7);
  shmem_barrier_all();
}

SCENARIO(overrun) {
  const long two[2] = {0};
  shmem_init();
  shmem_long_put(&from_left, two, 2, right());
  shmem_finalize();
}

SCENARIO(deadlock) {
  shmem_init();
  shmem_long_wait_until(&from_left, SHMEM_CMP_EQ, 1);
  shmem_finalize();
}
