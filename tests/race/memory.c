// Races with a load or a store, which only a program compiled with --race shows.
#include <stdlib.h>
#include <string.h>

#include "scenes.h"

SCENE(sync_for_a_barrier) {
  if (me == 0) RACY(shmem_long_p(&data[9], 1, 2));
  mended ? shmem_barrier_all() : shmem_sync_all();
  if (me == 2) RACY(use(data[9]));
}

// Its put comes long after the loads, and so this run has the right values.
SCENE(halo_overwritten_early) {
  for (int word = 0; word < kWords - 1 && me == 1; ++word) use(data[word]);
  if (me == 1) RACY(use(data[kWords - 1]));
  if (mended) shmem_sync_all();
  if (me == 0) pause_milliseconds(30);
  if (me == 0) RACY(shmem_long_put(&data[kWords - 1], data, 1, 1));
}

SCENE(result_on_the_stack) {
  long value = me;
  RACY(shmem_long_get_nbi(&value, data, 1, 1));
  if (mended) shmem_quiet();
  RACY(use(value));
  shmem_quiet();
}

SCENE(source_reused) {
  long* source = calloc(64, sizeof *source);
  if (me == 0) RACY(shmem_long_put_nbi(data, source, 64, 1));
  if (mended) shmem_quiet();
  if (me == 0) RACY(memset(source + 60, 1, 16));
  shmem_quiet();
  free(source);
}

SCENE(copy_of_a_halo) {
  long copy[4];
  if (me == 0) RACY(shmem_long_p(&data[mended ? 4 : 3], 1, 1));
  if (me == 1) RACY(memcpy(copy, data, sizeof copy));
  shmem_long_put(&data[8], copy, 4, me);
}

SCENE(bytes_side_by_side) {
  char* bytes = (char*)data;
  if (me == 0) RACY(shmem_char_p(&bytes[5], 1, 1));
  if (me == 1) RACY(bytes[mended ? 4 : 5] = 2);
}

SCENE(store_through_a_pointer) {
  if (me == 0) RACY(*(long*)shmem_ptr(&data[3], 2) = 1);
  if (mended) shmem_sync_all();
  if (me == 2) RACY(use(data[3]));
}

SCENE(volatile_flag) {
  static long flag;
  if (me == 0) {
    RACY(shmem_long_put(data, data, 2, 1));
    if (mended) shmem_fence();
    shmem_long_p(&flag, 1, 1);
  } else if (me == 1) {
    while (*(volatile long*)&flag == 0) continue;
    flag = 0;
    RACY(use(data[1]));
  }
}

SCENE(flag_through_a_pointer) {
  static long flag;
  long* theirs = shmem_ptr(data, 1);
  long* their_flag = shmem_ptr(&flag, 1);
  if (me == 0) {
    if (mended) theirs[0] = 1;
    shmem_fence();
    *their_flag = 1;
    if (!mended) RACY(theirs[0] = 1);
    pause_milliseconds(30);
  } else if (me == 1) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    RACY(use(data[0]));
  }
}

SCENE(atomic_through_a_pointer) {
  long* flag = shmem_ptr(&data[1], 2);
  if (me == 0) {
    RACY(shmem_long_p(data, 1, 1));
    if (mended) shmem_quiet();
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
  } else if (me == 1) {
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) continue;
    RACY(use(data[0]));
  }
}
