// This program is its own profiling tool: it replaces some names, and calls their twins.
#include <gtest/gtest.h>
#include <pshmem.h>

#include <string>
#include <utility>

#include "support/job.h"

namespace {

std::string calls;

void record(const char* name) { calls += std::string(name) + " "; }
std::string take_calls() { return std::exchange(calls, ""); }

}  // namespace

// These are the calls that a library is most tempted to use for its own work.
#define INTERCEPT(Result, name, parameters, arguments) \
  extern "C" Result shmem_##name parameters {          \
    record(#name);                                     \
    return pshmem_##name arguments;                    \
  }
INTERCEPT(void, barrier_all, (), ())
INTERCEPT(void, sync_all, (), ())
INTERCEPT(void, quiet, (), ())
INTERCEPT(void, fence, (), ())
INTERCEPT(void, ctx_quiet, (shmem_ctx_t ctx), (ctx))
INTERCEPT(int, team_sync, (shmem_team_t team), (team))
INTERCEPT(void*, malloc, (size_t size), (size))
INTERCEPT(void, free, (void* ptr), (ptr))
INTERCEPT(void, putmem, (void* dest, const void* source, size_t nelems, int pe),
          (dest, source, nelems, pe))
INTERCEPT(void, int_p, (int* dest, int value, int pe), (dest, value, pe))
INTERCEPT(long, long_atomic_fetch_add, (long* dest, long value, int pe), (dest, value, pe))

namespace pgas::test {
namespace {

TEST(Profiling, AToolSeesEachCallOnceAndItsTwinDoesTheWork) {
  take_calls();
  auto* slots = static_cast<int*>(shmem_malloc(2 * sizeof(int)));
  shmem_int_p(&slots[0], shmem_my_pe(), next_pe());
  shmem_p(&slots[1], 7, next_pe());
  shmem_barrier_all();
  EXPECT_EQ(slots[0], previous_pe());
  EXPECT_EQ(slots[1], 7);
  shmem_free(slots);
  EXPECT_EQ(take_calls(), "malloc int_p int_p barrier_all free ");
}

TEST(Profiling, TheLibraryNeverCallsTheTool) {
  static long lock = 0;
  static uint64_t signal = 0;
  take_calls();

  auto* words = static_cast<long*>(shrealloc(shmem_calloc(1, sizeof(long)), 100'000));
  shmem_set_lock(&lock);
  shmem_long_fadd(words, 1, 0);
  shmem_clear_lock(&lock);
  shmem_putmem_signal(&words[1], &words[2], 8, &signal, 1, SHMEM_SIGNAL_ADD, next_pe());
  pshmem_barrier_all();
  {
    const Team team(Members::reversed());
    const Context context(team.get());
    shmem_long_sum_reduce(team.get(), words, words, 1);
  }
  EXPECT_EQ(words[0], shmem_n_pes());
  shfree(words);
  shmem_finalize();
  shmem_init();

  EXPECT_EQ(take_calls(), "");
}

}  // namespace
}  // namespace pgas::test
