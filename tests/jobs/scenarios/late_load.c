// Loads the library as an interpreter would, when another thread is already writing to globals.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "require.h"

static void* library;
static atomic_long ticks;
static atomic_int stop;
static long from_other = -1;
static atomic_long arrived;

#define LOOK_UP(name, Result, ...)        \
  Result (*name)(__VA_ARGS__);            \
  *(void**)&name = dlsym(library, #name); \
  REQUIRE(name != NULL)

static void* tick(void* unused) {
  (void)unused;
  for (long count = 0; !stop; ++count) REQUIRE(ticks++ == count);
  return NULL;
}

int main(void) {
  pthread_t ticker;
  REQUIRE(pthread_create(&ticker, NULL, tick, NULL) == 0);
  library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library != NULL);
  stop = 1;
  pthread_join(ticker, NULL);
  LOOK_UP(shmem_init, void, void);
  LOOK_UP(shmem_my_pe, int, void);
  LOOK_UP(shmem_long_p, void, long*, long, int);
  LOOK_UP(shmem_long_atomic_inc, void, void*, int);
  LOOK_UP(shmem_fence, void, void);
  LOOK_UP(shmem_finalize, void, void);

  shmem_init();
  const int me = shmem_my_pe();
  shmem_long_p(&from_other, 100 + me, 1 - me);
  shmem_fence();
  shmem_long_atomic_inc(&arrived, 1 - me);
  while (arrived == 0) usleep(1000);  // Outside the library, so only its thread can serve us.
  printf("PE %d got %ld\n", me, from_other);
  shmem_finalize();
  return dlclose(library);
}
