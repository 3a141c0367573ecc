// MPI in the same program.
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

static void use_mpi(void) {
  int rank = 0;
  int size = 0;
  int sum = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  REQUIRE(sum == size * (size - 1) / 2);
}

static void use_shmem(void) {
  static int mine;
  mine = shmem_my_pe();
  shmem_barrier_all();
  for (int pe = 0; pe < shmem_n_pes(); ++pe) REQUIRE(shmem_int_g(&mine, pe) == pe);
  shmem_barrier_all();
}

// both FIRST_IN FIRST_OUT, each of which is mpi or shmem. Either library is also used alone.
SCENARIO(both) {
  if (strcmp(argument(0), "mpi") == 0) {
    MPI_Init(NULL, NULL);
    use_mpi();
    shmem_init();
  } else {
    shmem_init();
    use_shmem();
    MPI_Init(NULL, NULL);
  }
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  printf("PE %d of %d is rank %d of %d\n", shmem_my_pe(), shmem_n_pes(), rank, size);
  use_mpi();
  use_shmem();
  if (strcmp(argument(1), "mpi") == 0) {
    MPI_Finalize();
    use_shmem();
    shmem_finalize();
  } else {
    shmem_finalize();
    use_mpi();
    MPI_Finalize();
  }
  if (has_argument("pthread_exit")) pthread_exit(NULL);
}

// The last PE reads from PE 1 for the first time when PE 1 has long been waiting in MPI_Init.
SCENARIO(late_caller) {
  static int number;
  shmem_init();
  number = 100 + shmem_my_pe();
  shmem_barrier_all();
  if (shmem_my_pe() == shmem_n_pes() - 1) {
    pause_milliseconds(1000);
    printf("PE 1 has %d\n", shmem_int_g(&number, 1));
  }
  MPI_Init(NULL, NULL);
  use_mpi();
  MPI_Finalize();
  shmem_finalize();
}

static void take_time(void) { pause_milliseconds(1500); }

// PE 1 leaves as the argument says, while the others wait in MPI.
SCENARIO(desert) {
  shmem_init();
  if (has_argument("global_exit") && shmem_my_pe() == 1) {
    atexit(take_time);
    shmem_global_exit(0);
  }
  MPI_Init(NULL, NULL);
  const int me = shmem_my_pe();
  shmem_finalize();
  if (me == 1 && has_argument("abort")) MPI_Abort(MPI_COMM_WORLD, 7);
  if (me == 1) return;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}

static atomic_bool exiting;
static void note_exit(void) { atomic_store(&exiting, 1); }

// PE 0 crashes when the destructors of all libraries have run, and PE 1 has yet to follow.
SCENARIO(crash_late) {
  atexit(note_exit);
  shmem_init();
  if (shmem_my_pe() == 1) {
    atexit(take_time);
    shmem_global_exit(0);
  }
  while (!atomic_load(&exiting)) pause_milliseconds(10);
  pause_milliseconds(500);
  raise(SIGSEGV);
}
