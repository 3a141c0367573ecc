#include <gtest/gtest.h>
#include <shmem.h>

#include <thread>
#include <vector>

#include "support/job.h"

namespace pgas::test {
namespace {

const auto rounds = sized<int>(50);

// Loses updates unless the lock excludes others, and its release completes the put.
void increment_unsafely(long* counter, int pe) {
  const long value = shmem_long_g(counter, pe);
  if (value % 8 == 0) std::this_thread::yield();
  shmem_long_p(counter, value + 1, pe);
}

void check_exclusion(void (*acquire)(long*)) {
  for_each_memory([&](Memory memory) {
    const int owner = shmem_n_pes() - 1;
    const Symmetric<long> lock(memory, 3);
    const Symmetric<long> counter(other_than(memory));
    for (int round = 0; round < rounds; ++round) {
      acquire(&lock[1]);
      increment_unsafely(counter.data(), owner);
      shmem_clear_lock(&lock[1]);
    }
    shmem_barrier_all();
    EXPECT_EQ(shmem_long_g(counter.data(), owner), rounds * shmem_n_pes());
    EXPECT_EQ(lock[0], 0);
    EXPECT_EQ(lock[2], 0);
  });
}

TEST(Lock, ExcludesOthers) { check_exclusion(shmem_set_lock); }

TEST(Lock, ExcludesOthersWhenSomePollAndSomeWait) {
  check_exclusion([](long* lock) {
    if (shmem_my_pe() % 2 == 1) {
      shmem_set_lock(lock);
    } else {
      while (shmem_test_lock(lock) != 0) std::this_thread::yield();
    }
  });
}

TEST(Lock, TestFailsWhileAnotherPeHoldsItAndLeavesNoTrace) {
  for_each_memory([](Memory memory) {
    const Symmetric<long> lock(memory);
    for (int holder = 0; holder < shmem_n_pes(); ++holder) {
      const bool holding = shmem_my_pe() == holder;
      if (holding) {
        EXPECT_EQ(shmem_test_lock(lock.data()), 0);
      }
      shmem_barrier_all();
      if (!holding) {
        EXPECT_EQ(shmem_test_lock(lock.data()), 1);
      }
      shmem_barrier_all();
      if (holding) shmem_clear_lock(lock.data());
      shmem_barrier_all();
    }
  });
}

TEST(Lock, AdjacentLocksAreIndependent) {
  for_each_memory([](Memory memory) {
    const Symmetric<long> locks(memory, shmem_n_pes());
    EXPECT_EQ(shmem_test_lock(&locks[shmem_my_pe()]), 0);
    shmem_barrier_all();
    shmem_clear_lock(&locks[shmem_my_pe()]);
    shmem_set_lock(&locks[next_pe()]);
    shmem_barrier_all();
    if (shmem_n_pes() > 1) {
      EXPECT_EQ(shmem_test_lock(&locks[shmem_my_pe()]), 1);
    }
    shmem_barrier_all();
    shmem_clear_lock(&locks[next_pe()]);
  });
}

TEST(Lock, OnePeMayHoldSeveralAndReleaseThemInAnyOrder) {
  for_each_memory([](Memory memory) {
    const Symmetric<long> locks(memory, 2);
    const Symmetric<long> counters(memory, 2);
    for (int round = 0; round < rounds; ++round) {
      shmem_set_lock(&locks[0]);
      shmem_set_lock(&locks[1]);
      for (const int which : {round % 2, 1 - round % 2}) {
        increment_unsafely(&counters[which], 0);
        shmem_clear_lock(&locks[which]);
      }
    }
    shmem_barrier_all();
    EXPECT_EQ(shmem_long_g(&counters[0], 0), rounds * shmem_n_pes());
    EXPECT_EQ(shmem_long_g(&counters[1], 0), rounds * shmem_n_pes());
  });
}

// The standard has no way to see that a PE has joined the queue. In this library, that changes the
// first half of the lock's word on one of the PEs.
std::vector<int> first_halves(const long* lock) {
  std::vector<int> halves(shmem_n_pes());
  for (int pe = 0; int& half : halves) shmem_getmem(&half, lock, sizeof half, pe++);
  return halves;
}

// PE 0 holds the lock and lets the others queue one by one, from the last PE down.
TEST(Lock, ServesWaitersInArrivalOrder) {
  for_each_memory([](Memory memory) {
    const Symmetric<long> lock(memory);
    const Symmetric<int> may_queue(memory);
    const Symmetric<int> served(memory);
    if (shmem_my_pe() == 0) {
      shmem_set_lock(lock.data());
      for (int pe = shmem_n_pes() - 1; pe > 0; --pe) {
        const std::vector<int> before = first_halves(lock.data());
        shmem_int_atomic_set(may_queue.data(), 1, pe);
        while (first_halves(lock.data()) == before) std::this_thread::yield();
      }
      shmem_clear_lock(lock.data());
    } else {
      shmem_int_wait_until(may_queue.data(), SHMEM_CMP_EQ, 1);
    }
    // PE 0 comes straight back, and must not overtake anyone.
    shmem_set_lock(lock.data());
    EXPECT_EQ(shmem_int_atomic_fetch_inc(served.data(), 0), shmem_n_pes() - 1 - shmem_my_pe());
    shmem_clear_lock(lock.data());
  });
}

}  // namespace
}  // namespace pgas::test
