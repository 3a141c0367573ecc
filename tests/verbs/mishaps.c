/* Jobs that run into trouble on the network: mishaps idle|grow|die [KIB_THAT_MAY_BE_PINNED] */
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NOBODY = 65534 };

/* Root may pin any amount. */
static void limit_pinning(rlim_t kib) {
  const struct rlimit limit = {kib * 1024, kib * 1024};
  if (setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || (geteuid() == 0 && setuid(NOBODY) != 0)) abort();
}

/* PE 1 dies in a child process, so that the launcher cannot tell, as if it were on another host. */
static void die_unnoticed(void) {
  static long word;
  if (strcmp(getenv("OSHRUN_PE"), "1") == 0 && fork() != 0) pause();
  shmem_init();
  shmem_barrier_all();
  if (shmem_my_pe() == 1) raise(SIGKILL);
  shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
}

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "die") == 0) die_unnoticed();
  if (argc > 2) limit_pinning((rlim_t)atol(argv[2]));
  shmem_init();
  if (argc > 1 && strcmp(argv[1], "grow") == 0) {
    const void* too_large = shmem_malloc((size_t)64 << 20);
    const void* small = shmem_malloc(8);
    printf("large %s, small %s\n", too_large ? "given" : "refused", small ? "given" : "refused");
  }
  shmem_finalize();
  return 0;
}
