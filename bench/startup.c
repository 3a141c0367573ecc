/* The shortest useful job. Timed from outside, it gives the cost of starting and ending one. */
#include <shmem.h>

int main(void) {
  shmem_init();
  shmem_barrier_all();
  shmem_finalize();
  return 0;
}
