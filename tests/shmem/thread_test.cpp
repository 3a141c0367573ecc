#include <gtest/gtest.h>
#include <shmem.h>

#include <deque>
#include <vector>

#include "support/job.h"
#include "support/values.h"

namespace pgas::test {
namespace {

constexpr int kThreads = 3;
constexpr int kRounds = 30;
constexpr size_t kCount = 300;

// Each thread has its own part of `slots` on the next PE, and all share `counter` on PE 0.
void exchange(shmem_ctx_t ctx, int thread, int* slots, long* counter) {
  int* mine = slots + thread * kCount;
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<int> sent = samples<int>(kCount, round * kThreads + thread);
    std::vector<int> returned(kCount);
    shmem_ctx_int_put_nbi(ctx, mine, sent.data(), kCount, next_pe());
    shmem_ctx_long_atomic_inc(ctx, counter, 0);
    shmem_ctx_quiet(ctx);
    shmem_ctx_int_get(ctx, returned.data(), mine, kCount, next_pe());
    expect_elements("returned", returned.data(), sent);
  }
}

void check_threads(const std::function<void(int thread, int* slots, long* counter)>& body) {
  for_each_memory([&](Memory memory) {
    const Symmetric<int> slots(memory, kThreads * kCount);
    const Symmetric<long> counter(memory);
    run_threads(kThreads, [&](int thread) { body(thread, slots.data(), counter.data()); });
    shmem_barrier_all();
    EXPECT_EQ(shmem_long_atomic_fetch(counter.data(), 0), kRounds * kThreads * shmem_n_pes());
  });
}

TEST(Threads, ShareTheDefaultContext) {
  check_threads([](int thread, int* slots, long* counter) {
    exchange(SHMEM_CTX_DEFAULT, thread, slots, counter);
  });
}

TEST(Threads, ShareACreatedContext) {
  const Context shared;
  check_threads([&](int thread, int* slots, long* counter) {
    exchange(shared.get(), thread, slots, counter);
  });
}

TEST(Threads, CreateUseAndDestroyPrivateContextsAtOnce) {
  check_threads([](int thread, int* slots, long* counter) {
    for (int round = 0; round < kRounds; ++round) const Context brief;
    exchange(Context(SHMEM_TEAM_WORLD, SHMEM_CTX_PRIVATE).get(), thread, slots, counter);
  });
}

TEST(Threads, QuietCompletesWhatAnotherThreadIssuedBefore) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> dest(memory, kThreads * kCount);
    const std::vector<int> data = samples<int>(kThreads * kCount, shmem_my_pe());
    run_threads(kThreads, [&](int thread) {
      shmem_int_put_nbi(&dest[thread * kCount], &data[thread * kCount], kCount, next_pe());
    });
    shmem_quiet();
    shmem_sync_all();
    expect_elements("data", dest.data(), samples<int>(data.size(), previous_pe()));
  });
}

TEST(Threads, OfOnePeWakeEachOther) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> turn(memory);
    run_threads(kThreads, [&](int thread) {
      for (int mine = thread; mine < kRounds; mine += kThreads) {
        shmem_int_wait_until(turn.data(), SHMEM_CMP_EQ, mine);
        EXPECT_EQ(shmem_int_atomic_fetch_inc(turn.data(), shmem_my_pe()), mine);
      }
    });
  });
}

// Thread 0 of the other PEs waits in a barrier, which PE 0 joins only once their thread 1 replies.
TEST(Threads, ABlockedCollectiveStallsOnlyItsOwnThread) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> request(memory);
    const Symmetric<int> replies(memory);
    run_threads(2, [&](int thread) {
      if (thread == 1) {
        shmem_int_wait_until(request.data(), SHMEM_CMP_EQ, 1);
        shmem_ctx_int_atomic_inc(Context().get(), replies.data(), 0);
        return;
      }
      if (shmem_my_pe() == 0) {
        for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_int_atomic_set(request.data(), 1, pe);
        shmem_int_wait_until(replies.data(), SHMEM_CMP_EQ, shmem_n_pes());
      }
      shmem_barrier_all();
      EXPECT_EQ(shmem_int_atomic_fetch(replies.data(), 0), shmem_n_pes());
    });
  });
}

std::deque<Team> team_for_each_thread() {
  std::deque<Team> teams;
  for (int thread = 0; thread < kThreads; ++thread) {
    teams.emplace_back(thread % 2 == 0 ? Members::all() : Members::reversed());
  }
  return teams;
}

void check_sum(shmem_team_t team, int* values, size_t count, int term) {
  const int size = shmem_team_n_pes(team);
  std::fill_n(values, count, term + shmem_team_my_pe(team));
  EXPECT_EQ(shmem_int_sum_reduce(team, values, values, count), 0);
  expect_elements("sum", values, std::vector<int>(count, size * term + size * (size - 1) / 2));
}

TEST(Threads, RunCollectivesOnDifferentTeamsAtOnce) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> values(memory, kThreads * kCount);
    const std::deque<Team> teams = team_for_each_thread();
    run_threads(kThreads, [&](int thread) {
      for (int round = 0; round < kRounds; ++round) {
        check_sum(teams[thread].get(), &values[thread * kCount], round % 2 == 0 ? 1 : kCount,
                  1000 * thread + round);
        EXPECT_EQ(shmem_team_sync(teams[thread].get()), 0);
      }
    });
  });
}

TEST(Threads, SplitDifferentTeamsAtOnce) {
  const Symmetric<int> values(Memory::kHeap, kThreads);
  const std::deque<Team> parents = team_for_each_thread();
  run_threads(kThreads, [&](int thread) {
    for (int round = 0; round < kRounds; ++round) {
      const Team child(round % 2 == 0 ? Members::reversed() : Members::every_other(),
                       parents[thread].get());
      if (child.get() == SHMEM_TEAM_INVALID) continue;
      check_sum(child.get(), &values[thread], 1, 1000 * thread + round);
    }
  });
}

TEST(Threads, CommunicateWhileAnotherGrowsTheHeap) {
  const Symmetric<int> slots(Memory::kHeap, kThreads * kCount);
  const Symmetric<long> counter(Memory::kHeap);
  run_threads(kThreads, [&](int thread) {
    if (thread != 0) {
      exchange(Context().get(), thread, slots.data(), counter.data());
      return;
    }
    for (size_t bytes = 1024; bytes <= size_t{64} << 20; bytes *= 4) {
      const Block block(Memory::kHeap, bytes);
    }
  });
  shmem_barrier_all();
  EXPECT_EQ(shmem_long_atomic_fetch(counter.data(), 0), kRounds * (kThreads - 1) * shmem_n_pes());
}

TEST(Threads, HoldDifferentLocksAtOnce) {
  const Symmetric<long> locks(Memory::kStatic, kThreads);
  const Symmetric<int> counters(Memory::kHeap, kThreads);
  run_threads(kThreads, [&](int thread) {
    for (int round = 0; round < kRounds; ++round) {
      shmem_set_lock(&locks[thread]);
      shmem_int_p(&counters[thread], shmem_int_g(&counters[thread], 0) + 1, 0);
      shmem_clear_lock(&locks[thread]);
    }
  });
  shmem_barrier_all();
  for (int thread = 0; thread < kThreads; ++thread) {
    EXPECT_EQ(shmem_int_g(&counters[thread], 0), kRounds * shmem_n_pes());
  }
}

}  // namespace
}  // namespace pgas::test
