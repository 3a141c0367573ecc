// Preloaded into oshcheck. PE 2 has the fault that TEST_FAULT names. The clock that oshcheck reads
// moves only as these calls say, so its figures are exact.
#include <dlfcn.h>
#include <pshmem.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "hurry.h"
#include "require.h"

enum { kFaultyPe = 2, kMostHeld = 16 };

static int is_planted(const char* fault) {
  const char* planted = getenv("TEST_FAULT");
  return planted != NULL && strcmp(planted, fault) == 0;
}

static int has(const char* fault) { return is_planted(fault) && pshmem_my_pe() == kFaultyPe; }

static long nanoseconds;

static void spend(long time, const char* fault, int pe) {
  nanoseconds += has(fault) || (is_planted(fault) && pe == kFaultyPe) ? 4 * time : time;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec* now) {
  if (clock == CLOCK_MONOTONIC_RAW) {
    *now = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
    return 0;
  }
  __typeof__(clock_gettime)* real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "clock_gettime");
  return real(clock, now);
}

static struct Put {
  void* dest;
  const void* source;
  size_t bytes;
  int pe;
} held[kMostHeld];
static int held_count;

static void hold(struct Put put) {
  REQUIRE(held_count < kMostHeld);
  held[held_count++] = put;
}

// What was held lands once its target has surely looked for it.
void shmem_barrier_all(void) {
  nanoseconds += 1000000000;
  pshmem_barrier_all();
  for (; held_count > 0; --held_count) {
    const struct Put* put = &held[held_count - 1];
    pshmem_putmem(put->dest, put->source, put->bytes, put->pe);
  }
  pshmem_barrier_all();
}

static void spoil(void* dest, const void* source, size_t bytes, int pe) {
  const char flipped = (char)(((const char*)source)[bytes / 2] ^ 1);
  pshmem_quiet();
  pshmem_putmem((char*)dest + bytes / 2, &flipped, 1, pe);
}

void shmem_putmem_nbi(void* dest, const void* source, size_t nelems, int pe) {
  spend(100 * (long)nelems, "low_bandwidth", pe);
  if (has("late_put")) {
    hold((struct Put){dest, source, nelems, pe});
    return;
  }
  pshmem_putmem_nbi(dest, source, nelems, pe);
  if (has("corrupt_short_put") && nelems == 128) spoil(dest, source, nelems, pe);
}

void shmem_putmem_signal_nbi(void* dest, const void* source, size_t nelems, uint64_t* sig_addr,
                             uint64_t signal, int sig_op, int pe) {
  const int late = has("early_signal");
  if (late) hold((struct Put){dest, source, nelems, pe});
  pshmem_putmem_signal_nbi(dest, source, late ? 0 : nelems, sig_addr, signal, sig_op, pe);
}

void shmem_putmem(void* dest, const void* source, size_t nelems, int pe) {
  pshmem_putmem(dest, source, nelems, pe);
  if (has("corrupt_large_put")) spoil(dest, source, nelems, pe);
}

void shmem_getmem(void* dest, const void* source, size_t nelems, int pe) {
  spend(1000000, "high_latency", pe);
  pshmem_getmem(dest, source, nelems, pe);
  if (has("corrupt_large_get") && nelems > 1000) *(char*)dest ^= 1;
}

void shmem_uint64_atomic_add(uint64_t* dest, uint64_t value, int pe) {
  if (!has("lost_long_atomic") || pe == kFaultyPe) pshmem_uint64_atomic_add(dest, value, pe);
}

void shmem_uint32_atomic_inc(uint32_t* dest, int pe) {
  if (!has("lost_short_atomic") || pe == kFaultyPe) pshmem_uint32_atomic_inc(dest, pe);
}

void shmem_uint64_wait_until(uint64_t* ivar, int cmp, uint64_t cmp_value) {
  if (has("lost_flag")) hurry_thread("pgas/oshcheck");
  while (has("lost_flag")) pause();
  pshmem_uint64_wait_until(ivar, cmp, cmp_value);
}

// With "slow_port", each PE has an adapter that pins memory, at an address of its own.
const char* shmemx_network_property(const char* name) {
  static char text[64];
  if (is_planted("slow_port") && strcmp(name, "transport") == 0) {
    REQUIRE(syscall(SYS_mlock, text, sizeof text) == 0);  // The sanitizers ignore mlock().
    snprintf(text, sizeof text, "verbs on mlx5_0:1 at 10.0.0.%d, InfiniBand at %d Gb/s",
             pshmem_my_pe(), has("slow_port") ? 100 : 200);
    return text;
  }
  __typeof__(shmemx_network_property)* real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "shmemx_network_property");
  return real(name);
}
