// The yield hook, under a small scheduler of tasks with stacks of their own.
#include <shmemx.h>

#include <chrono>
#include <thread>

#include "messages/messaging.h"
#include "support/scheduler.h"

namespace pgas::test {
namespace {

TEST(YieldHook, LetsOneTaskDoWhatAnotherWaitsFor) {
  const Symmetric<int> flag(Memory::kHeap);
  const Channel channel;
  int received = -1;
  Scheduler scheduler;
  scheduler.add([&] { shmem_int_wait_until(flag.data(), SHMEM_CMP_EQ, 1); });
  scheduler.add([&] {
    EXPECT_OK(pgas_recv(channel, previous_pe(), 0, 0, &received, sizeof received, nullptr));
    shmem_int_atomic_set(flag.data(), 1, next_pe());
  });
  scheduler.add([&] {
    const int me = shmem_my_pe();
    EXPECT_OK(pgas_send(channel, next_pe(), 0, &me, sizeof me));
  });
  scheduler.run(shmemx_set_yield_hook);
  EXPECT_EQ(received, previous_pe());
}

TEST(YieldHook, LetsTasksMeetTheirTeamsInAnyOrder) {
  const std::array<Team, 2> teams{Team(Members::all()), Team(Members::all())};
  const Symmetric<int> sums(Memory::kHeap, 2, 1);
  Scheduler scheduler;
  for (int turn = 0; turn < 2; ++turn) {
    scheduler.add([&, index = (turn + shmem_my_pe()) % 2] {
      shmem_int_sum_reduce(teams[index].get(), &sums[index], &sums[index], 1);
    });
  }
  scheduler.run(shmemx_set_yield_hook);
  EXPECT_EQ(std::pair(sums[0], sums[1]), std::pair(shmem_n_pes(), shmem_n_pes()));
}

// The other PEs combine slowly, so PE 0 idles halfway through. Its hook then waits for what they do
// only after the reduction.
TEST(YieldHook, MayWaitInTheLibraryWhileACollectiveIsUnderWay) {
  const Symmetric<int> finished(Memory::kHeap, 1);
  static bool has_combined = false;
  const shmemx_yield_hook wait_for_the_others = [](void* count) {
    if (!has_combined) return 0;
    shmemx_set_yield_hook(nullptr, nullptr);
    shmem_int_wait_until(static_cast<int*>(count), SHMEM_CMP_EQ, shmem_n_pes() - 1);
    return 0;
  };
  const shmemx_operator add = [](void* left, const void* right, size_t count, void* slow) {
    if (*static_cast<bool*>(slow)) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    has_combined = true;
    for (size_t i = 0; i < count; ++i)
      static_cast<int*>(left)[i] += static_cast<const int*>(right)[i];
  };
  bool slow = shmem_my_pe() != 0;
  if (!slow) shmemx_set_yield_hook(wait_for_the_others, finished.data());
  std::vector<int> sums(8192, 1);
  shmemx_reduce(SHMEM_TEAM_WORLD, sums.data(), sums.data(), sums.size(), sizeof(int), add, &slow);
  shmemx_set_yield_hook(nullptr, nullptr);
  if (slow) shmem_int_atomic_inc(finished.data(), 0);
  EXPECT_EQ(sums.back(), shmem_n_pes());
}

TEST(YieldHook, LetsManyTasksTransferAtOnce) {
  constexpr int kTasks = 8;
  const Symmetric<long> counts(Memory::kStatic, kTasks);
  Scheduler scheduler;
  for (int task = 0; task < kTasks; ++task) {
    scheduler.add([&, task] {
      for (long round = 0; round < sized(50); ++round) {
        EXPECT_EQ(shmem_long_g(&counts[task], next_pe()), round);
        shmem_long_p(&counts[task], round + 1, next_pe());
        shmem_quiet();
      }
    });
  }
  scheduler.run(shmemx_set_yield_hook);
}

TEST(Threads, HaveAYieldHookEach) {
  const Symmetric<int> flags(Memory::kHeap, 2);
  run_threads(2, [&](int thread) {
    const shmemx_yield_hook raise_flag = [](void* flag) {
      shmem_int_atomic_set(static_cast<int*>(flag), 1, shmem_my_pe());
      return 0;
    };
    shmemx_set_yield_hook(raise_flag, &flags[thread]);
    shmem_int_wait_until(&flags[thread], SHMEM_CMP_EQ, 1);
  });
  EXPECT_EQ(flags[0] + flags[1], 2);
}

}  // namespace
}  // namespace pgas::test
