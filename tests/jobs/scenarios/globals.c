// Reaches each kind of global variable on another PE. It is built with and without PIE.
#include <shmem.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "require.h"

enum { kHugeBytes = 1900 << 20, kMostResidentKibibytes = 400 << 10 };

static long initialized = 42;
static long zeroed;
static long set_before_init;
static char huge[kHugeBytes];

static void require_little_memory(int who) {
  struct rusage usage;
  REQUIRE(getrusage(who, &usage) == 0 && usage.ru_maxrss < kMostResidentKibibytes);
}

int main(void) {
  set_before_init = 7;
  shmem_init();
  const int me = shmem_my_pe();
  const int other = 1 - me;
  REQUIRE(shmem_long_g(&initialized, other) == 42);
  REQUIRE(shmem_long_g(&zeroed, other) == 0);
  REQUIRE(shmem_long_g(&set_before_init, other) == 7);
  REQUIRE(shmem_char_g(&huge[kHugeBytes / 2], other) == 0);
  shmem_barrier_all();

  long* mapped = shmem_ptr(&initialized, other);
  REQUIRE(mapped != NULL);
  *mapped = 100 + me;
  shmem_long_atomic_add(&zeroed, 200 + me, other);
  shmem_char_p(&huge[kHugeBytes - 1], 'z', other);
  shmem_barrier_all();
  REQUIRE(initialized == 100 + other && zeroed == 200 + other && huge[kHugeBytes - 1] == 'z');

  // A child's copy must skip the untouched pages too.
  const pid_t child = fork();
  if (child == 0) _exit(huge[kHugeBytes - 1] == 'z' ? 0 : 1);
  int status = 1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  require_little_memory(RUSAGE_SELF);
  require_little_memory(RUSAGE_CHILDREN);
  printf("PE %d is well\n", me);
  shmem_finalize();
  return 0;
}
