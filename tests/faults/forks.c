// Threads fork while an allocator, which is linked statically, has its locks in global variables.
#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <shmem.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "require.h"

enum { kThreads = 3, kForks = 40, kBlocks = 32 };

static void use_the_allocator(void) {
  void* blocks[kBlocks];
  for (int i = 0; i < kBlocks; ++i) REQUIRE((blocks[i] = mallocx(64 + 1500 * i, 0)) != NULL);
  for (int i = 0; i < kBlocks; ++i) dallocx(blocks[i], 0);
}

static void* fork_repeatedly(void* unused) {
  for (int i = 0; i < kForks; ++i) {
    use_the_allocator();
    const pid_t child = fork();
    if (child == 0) {
      use_the_allocator();
      _exit(0);
    }
    int status = 1;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
  }
  return unused;
}

int main(void) {
  static int from_left;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) {
    REQUIRE(pthread_create(&threads[i], NULL, fork_repeatedly, NULL) == 0);
  }
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);

  // The variables are still mapped: giving that up would avoid the deadlock too.
  int* right = shmem_ptr(&from_left, (shmem_my_pe() + 1) % shmem_n_pes());
  REQUIRE(right != NULL);
  *right = 1;
  shmem_barrier_all();
  REQUIRE(from_left == 1);
  shmem_finalize();
  puts("well");
  return 0;
}
