#include <gtest/gtest.h>
#include <shmem.h>

#include <atomic>
#include <thread>

#include "call.h"
#include "support/values.h"

namespace pgas::test {
namespace {

const auto rounds = sized<int>(20);
constexpr size_t kCount = 2000;

// Each round sends new data to the next member, then runs `order`, then raises a flag there.
void check_flag_follows_data(const Scene& scene, const std::function<void()>& order) {
  int* flag = scene.spare<int>();
  int* counter = scene.source<int>();
  *flag = *counter = 0;
  for (int round = 1; round <= rounds; ++round) {
    const std::vector<int> data = samples<int>(2 * kCount, round);
    scene.barrier();
    CTX_CALL(int_put)(scene, scene.dest<int>(), data.data(), kCount, scene.next());
    CTX_CALL(int_put_nbi)(scene, scene.dest<int>() + kCount, &data[kCount], kCount, scene.next());
    CTX_CALL(int_atomic_inc)(scene, counter, scene.next());
    order();
    CTX_CALL(int_atomic_set)(scene, flag, round, scene.next());
    shmem_int_wait_until(flag, SHMEM_CMP_EQ, round);
    expect_elements("data", scene.dest<int>(), data);
    EXPECT_EQ(*counter, round);
    scene.quiet();
  }
}

TEST(Fence, OrdersPutsAndAtomicsBeforeAFlag) {
  for_each_route(
      [](const Scene& scene) { check_flag_follows_data(scene, [&] { scene.fence(); }); });
}

TEST(Fence, LetsTheLaterOfTwoPutsWin) {
  for_each_route([](const Scene& scene) {
    const std::vector<int> early = samples<int>(kCount, kGuardSeed);
    int* last = scene.dest<int>() + kCount - 1;
    for (int round = 0; round < rounds; ++round) {
      CTX_CALL(int_put_nbi)(scene, scene.dest<int>(), early.data(), kCount, scene.next());
      scene.fence();
      CTX_CALL(int_p)(scene, last, round, scene.next());
      scene.barrier();
      EXPECT_EQ(*last, round);
      scene.barrier();
    }
  });
}

// The two kinds of memory may be reached by different paths.
TEST(Fence, OrdersAcrossHeapAndStaticMemory) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> dest(memory, kCount);
    const Symmetric<int> flag(other_than(memory));
    for (int round = 1; round <= rounds; ++round) {
      const std::vector<int> data = samples<int>(kCount, round);
      shmem_int_put_nbi(dest.data(), data.data(), kCount, next_pe());
      shmem_fence();
      shmem_int_atomic_set(flag.data(), round, next_pe());
      shmem_int_wait_until(flag.data(), SHMEM_CMP_EQ, round);
      expect_elements("data", dest.data(), data);
      shmem_barrier_all();
    }
  });
}

// A fence would not do: the member that reads is not the one that was written to.
void check_visible_to_a_third_pe(const Scene& scene, const std::function<void()>& complete) {
  int* flag = scene.spare<int>();
  *flag = 0;
  const int written_by_next = (scene.next() + 1) % scene.size();
  for (int round = 1; round <= rounds; ++round) {
    const std::vector<int> data = samples<int>(kCount, round);
    scene.barrier();
    CTX_CALL(int_put_nbi)(scene, scene.dest<int>(), data.data(), kCount, scene.next());
    complete();
    CTX_CALL(int_atomic_set)(scene, flag, round, scene.previous());
    shmem_int_wait_until(flag, SHMEM_CMP_EQ, round);
    std::vector<int> seen(kCount);
    CTX_CALL(int_get)(scene, seen.data(), scene.dest<int>(), kCount, written_by_next);
    expect_elements("data", seen.data(), data);
  }
}

void quiet_next(const Scene& scene) {
  const int target = scene.next();
  CTX_CALL(pe_quiet)(scene, &target, 1);
}

TEST(Quiet, OrdersPutsAndAtomicsBeforeAFlag) {
  for_each_route(
      [](const Scene& scene) { check_flag_follows_data(scene, [&] { scene.quiet(); }); });
}

TEST(Quiet, MakesAPutVisibleToEveryPe) {
  for_each_route(
      [](const Scene& scene) { check_visible_to_a_third_pe(scene, [&] { scene.quiet(); }); });
}

TEST(Quiet, CompletesManyOutstandingOperations) {
  for_each_route([](const Scene& scene) {
    const auto operations = sized<size_t>(600);
    fill_samples(scene.source<long>(), operations, scene.rank);
    const std::vector<long> mine = samples<long>(operations, scene.rank);
    std::vector<long> got(operations);
    scene.barrier();
    for (size_t i = 0; i < operations; ++i) {
      CTX_CALL(long_put_nbi)(scene, scene.dest<long>() + i, &mine[i], 1, scene.next());
      CTX_CALL(long_get_nbi)(scene, &got[i], scene.source<long>() + i, 1, scene.next());
    }
    scene.quiet();
    expect_elements("gets", got.data(), samples<long>(operations, scene.next()));
    scene.barrier();
    expect_elements("puts", scene.dest<long>(), samples<long>(operations, scene.previous()));
  });
}

TEST(PeQuiet, MakesAPutToAListedPeVisibleToEveryPe) {
  for_each_route(
      [](const Scene& scene) { check_visible_to_a_third_pe(scene, [&] { quiet_next(scene); }); });
}

TEST(PeQuiet, CompletesGetsFromAListedPeAndTakesAnEmptyList) {
  for_each_route([](const Scene& scene) {
    fill_samples(scene.source<int>(), kCount, scene.rank);
    std::vector<int> got(kCount);
    scene.barrier();
    CTX_CALL(int_get_nbi)(scene, got.data(), scene.source<int>(), kCount, scene.next());
    CTX_CALL(pe_quiet)(scene, nullptr, 0);
    quiet_next(scene);
    expect_elements("get", got.data(), samples<int>(kCount, scene.next()));
  });
}

// ---- Barriers and syncs ----

// Members announce each round to all before they meet, so nobody may leave to find an old round.
void check_meetings(const Scene& scene, const std::function<void()>& meet) {
  int* arrivals = scene.dest<int>();
  std::fill_n(arrivals, scene.size(), 0);
  scene.barrier();
  for (int round = 1; round <= sized(100); ++round) {
    for (int rank = 0; rank < scene.size(); ++rank) {
      shmem_int_atomic_set(&arrivals[scene.rank], round, scene.members.pe(rank));
    }
    meet();
    for (int rank = 0; rank < scene.size(); ++rank) {
      EXPECT_EQ(shmem_int_test(&arrivals[rank], SHMEM_CMP_GE, round), 1) << "rank " << rank;
    }
  }
}

TEST(Barrier, CompletesEarlierUpdatesAndWaitsForEveryPe) {
  for_each_world([](const Scene& scene) { check_meetings(scene, shmem_barrier_all); });
}

TEST(Sync, WaitsForEveryPe) {
  for_each_world([](const Scene& scene) {
    check_meetings(scene, [] {
      shmem_quiet();
      shmem_sync_all();
    });
  });
}

TEST(Sync, WaitsForEveryMemberOfATeam) {
  for_each_team([](const Scene& scene) { check_meetings(scene, [&] { scene.barrier(); }); });
}

void check_active_set_meetings(void (*meet)(int, int, int, long*), bool quiet_first) {
  for_each_active_set([&](const Scene& scene) {
    const std::vector<long> idle(SHMEM_BARRIER_SYNC_SIZE, SHMEM_SYNC_VALUE);
    long* psync = scene.spare<long>();
    std::copy(idle.begin(), idle.end(), psync);
    check_meetings(scene, [&] {
      if (quiet_first) shmem_quiet();
      meet(scene.members.start, scene.members.log_stride(), scene.size(), psync);
    });
    scene.barrier();
    expect_elements("pSync", psync, idle);
  });
}

TEST(Barrier, OfAnActiveSetReusesOnePSyncAtOnce) {
  check_active_set_meetings(shmem_barrier, false);
}

TEST(Sync, OfAnActiveSetReusesOnePSyncAtOnce) { check_active_set_meetings(shmem_sync, true); }

// ---- Progress ----

TEST(Progress, NeedsNoCallOnTheTarget) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> data(memory, kCount);
    const Symmetric<int> finished(memory);
    if (shmem_my_pe() == 0) {
      const std::vector<int> sent = samples<int>(kCount, 0);
      for (int pe = 0; pe < shmem_n_pes(); ++pe) {
        std::vector<int> returned(kCount);
        shmem_int_put(data.data(), sent.data(), kCount, pe);
        shmem_quiet();
        shmem_int_get(returned.data(), data.data(), kCount, pe);
        expect_elements("data", returned.data(), sent);
        EXPECT_EQ(shmem_int_atomic_fetch_inc(finished.data(), pe), 0);
      }
    }
    while (std::atomic_ref(finished[0]).load() == 0) std::this_thread::yield();
  });
}

}  // namespace
}  // namespace pgas::test
