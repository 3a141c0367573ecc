/* Each PE puts its number on the next PE round a ring, and checks what it was sent.
 *
 *   oshcc hello.c -o hello && oshrun -n 4 ./hello */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

/* Static variables are symmetric: every PE has one, and any PE can write to any other's. */
static int sender = -1;

int main(void) {
  shmem_init();
  const int me = shmem_my_pe();
  const int npes = shmem_n_pes();

  shmem_p(&sender, me, (me + 1) % npes);
  shmem_barrier_all();
  printf("Hello from PE %d of %d, greeted by PE %d\n", me, npes, sender);

  shmem_finalize();
  return sender == (me + npes - 1) % npes ? EXIT_SUCCESS : EXIT_FAILURE;
}
