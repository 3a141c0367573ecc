// How PEs look up each other's addresses. The functions of other libraries here replace the real
// ones.
#include <dlfcn.h>
#include <pmix.h>
#include <pthread.h>
#include <stdlib.h>

#include "hurry.h"
#include "scenario.h"

static _Atomic int threads_started;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                   void* argument) {
  __typeof__(pthread_create)* real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "pthread_create");
  ++threads_started;
  return real(thread, attributes, body, argument);
}

pmix_status_t PMIx_Get_nb(const pmix_proc_t* proc, const char key[], const pmix_info_t info[],
                          size_t ninfo, pmix_value_cbfunc_t cbfunc, void* cbdata) {
  if (getenv("TEST_DEAF_LAUNCHER") != NULL) {
    hurry_thread("pgas/resolver");
    return PMIX_SUCCESS;
  }
  __typeof__(PMIx_Get_nb)* real = NULL;
  *(void**)&real = dlsym(dlopen("libpmix.so.2", RTLD_LAZY | RTLD_NOLOAD), "PMIx_Get_nb");
  return real(proc, key, info, ninfo, cbfunc, cbdata);
}

// PE 0 prints how many threads it has started, once it has reached every PE.
SCENARIO(count_threads) {
  static int word;
  shmem_init();
  if (shmem_my_pe() == 0) {
    for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_int_g(&word, pe);
    printf("threads %d\n", threads_started);
  }
  shmem_finalize();
}

// The launcher never answers PE 1's look-up of PE 3, which start-up has not needed.
SCENARIO(deaf_launcher) {
  static int word;
  shmem_init();
  if (shmem_my_pe() == 1) {
    hurry_thread("pgas/launcher");
    setenv("TEST_DEAF_LAUNCHER", "1", 1);
    shmem_int_g(&word, 3);
  }
  pause();
}

SCENARIO(nothing) {
  shmem_init();
  shmem_finalize();
}
