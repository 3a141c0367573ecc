// Each scene is a program for three PEs with one race. With the argument `mended` it has none.
#pragma once

#include <shmemx.h>
#include <stdbool.h>

#include "scenario.h"

// Tells the driver of a line that the report must name.
#define RACY(...)             \
  do {                        \
    printf("%d\n", __LINE__); \
    fflush(stdout);           \
    __VA_ARGS__;              \
  } while (0)

// `data` is a symmetric array of kWords zeros.
enum { kWords = 1024 };
#define SCENE(name)                                         \
  static void play_##name(int me, long* data, bool mended); \
  SCENARIO(name) { play(play_##name); }                     \
  static void play_##name(int me, long* data, bool mended)

static inline void play(void (*scene)(int me, long* data, bool mended)) {
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  long* data = shmem_calloc(kWords, sizeof *data);
  scene(shmem_my_pe(), data, has_argument("mended"));
  shmem_barrier_all();
  shmem_free(data);
  shmem_finalize();
}

// Keeps the compiler from leaving a load out.
static inline void use(long value) { __asm__ volatile("" : : "r"(value) : "memory"); }
