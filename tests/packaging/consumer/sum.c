/* Prints the library's name and 1 + 2 + ... + the number of PEs. Includes every standard header. */
#include <mpp/shmem.h>
#include <mpp/shmemx.h>
#include <pshmem.h>
#include <shmem.h>
#include <shmemx.h>
#include <stdio.h>

int main(void) {
  static int sum;
  char name[SHMEM_MAX_NAME_LEN];
  shmem_init();
  shmem_info_get_name(name);
  shmem_int_atomic_add(&sum, shmem_my_pe() + 1, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0) printf("%s: %d\n", name, sum);
  shmem_finalize();
  return 0;
}
