// Passes numbers round through global variables. It is built in several ways, which differ in how
// they lay those out. With "heap" it leaves them alone.
#include <shmem.h>
#include <string.h>

#include "require.h"

enum { kThreads = 3 };

static long inbox[kThreads + PADDING];
static long initialized = 7;

int main(int argc, char** argv) {
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  const int next = (shmem_my_pe() + 1) % shmem_n_pes();
  const int in_the_heap = argc > 1 && strcmp(argv[1], "heap") == 0;
  long* slots = in_the_heap ? shmem_calloc(kThreads, sizeof *slots) : inbox;
  const long step = in_the_heap ? initialized : shmem_long_g(&initialized, next);
#ifdef _OPENMP
#pragma omp parallel for num_threads(kThreads)
#endif
  for (int i = 0; i < kThreads; ++i) shmem_long_p(&slots[i], step * (next + i), next);
  shmem_barrier_all();
  for (int i = 0; i < kThreads; ++i) REQUIRE(slots[i] == 7L * (shmem_my_pe() + i));
  shmem_finalize();
  puts("well");
  return 0;
}
