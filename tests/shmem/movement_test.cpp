#include <gtest/gtest.h>
#include <shmem.h>

#include <numeric>

#include "collective.h"
#include "types.h"

namespace pgas::test {
namespace {

constexpr size_t kFew = 5;

template <class T>
void check_broadcast_from(const Scene& scene, auto call, size_t count, int root) {
  Collective<T> collective(scene, count, count);
  // The active-set form leaves the root's dest alone.
  if (takes_team(call) || scene.rank != root) fill_samples(&collective.expected(0), count, root);
  collective.run(call, collective.dest(), collective.source(), count, root);
}

template <class T>
void check_broadcast(const Scene& scene, auto call, size_t count = kFew) {
  check_broadcast_from<T>(scene, call, count, scene.size() - 1);
}

template <class T>
void check_gather(const Scene& scene, auto call, const std::vector<size_t>& counts) {
  Collective<T> collective(scene, std::accumulate(counts.begin(), counts.end(), size_t{0}),
                           counts[scene.rank]);
  size_t offset = 0;
  for (int rank = 0; rank < scene.size(); ++rank) {
    fill_samples(&collective.expected(offset), counts[rank], rank);
    offset += counts[rank];
  }
  collective.run(call, collective.dest(), collective.source(), counts[scene.rank]);
}

template <class T>
void check_fcollect(const Scene& scene, auto call, size_t count = kFew) {
  check_gather<T>(scene, call, std::vector<size_t>(scene.size(), count));
}

// The members give all, a half, a third and none of the count in turn.
std::vector<size_t> uneven_counts(const Scene& scene, size_t count) {
  std::vector<size_t> counts(scene.size());
  for (size_t rank = 0; rank < counts.size(); ++rank) {
    counts[rank] = std::array{count, count / 2, size_t{0}, count / 3}[rank % 4];
  }
  return counts;
}

template <class T>
void check_collect(const Scene& scene, auto call, size_t count = kFew) {
  check_gather<T>(scene, call, uneven_counts(scene, count));
}

template <class T>
Collective<T> prepare_exchange(const Scene& scene, size_t count, size_t dest_stride,
                               size_t source_stride) {
  const size_t total = count * scene.size();
  Collective<T> collective(scene, total * dest_stride, total * source_stride);
  for (int rank = 0; rank < scene.size(); ++rank) {
    for (size_t k = 0; k < count; ++k) {
      collective.expected(dest_stride * (rank * count + k)) =
          sample<T>(rank, source_stride * (scene.rank * count + k));
    }
  }
  return collective;
}

template <class T>
void check_alltoall(const Scene& scene, auto call, size_t count = kFew) {
  Collective<T> collective = prepare_exchange<T>(scene, count, 1, 1);
  collective.run(call, collective.dest(), collective.source(), count);
}

template <class T>
void check_alltoalls(const Scene& scene, auto call, size_t count = kFew, ptrdiff_t dest_stride = 3,
                     ptrdiff_t source_stride = 2) {
  Collective<T> collective = prepare_exchange<T>(scene, count, dest_stride, source_stride);
  collective.run(call, collective.dest(), collective.source(), dest_stride, source_stride, count);
}

TEST(TeamMovement, BroadcastFillsEveryDest) {
  for_each_team([](const Scene& scene) {
    RMA_TYPES(TYPED, broadcast, check_broadcast);
    check_broadcast<uint8_t>(scene, CALL(broadcastmem));
  });
}

TEST(TeamMovement, CollectJoinsUnevenPartsInRankOrder) {
  for_each_team([](const Scene& scene) {
    RMA_TYPES(TYPED, collect, check_collect);
    check_collect<uint8_t>(scene, CALL(collectmem));
  });
}

TEST(TeamMovement, FcollectJoinsEvenPartsInRankOrder) {
  for_each_team([](const Scene& scene) {
    RMA_TYPES(TYPED, fcollect, check_fcollect);
    check_fcollect<uint8_t>(scene, CALL(fcollectmem));
  });
}

TEST(TeamMovement, AlltoallTransposes) {
  for_each_team([](const Scene& scene) {
    RMA_TYPES(TYPED, alltoall, check_alltoall);
    check_alltoall<uint8_t>(scene, CALL(alltoallmem));
  });
}

TEST(TeamMovement, AlltoallsStridesEachElementAndLeavesTheGapsAlone) {
  for_each_team([](const Scene& scene) {
    RMA_TYPES(TYPED, alltoalls, check_alltoalls);
    check_alltoalls<uint8_t>(scene, CALL(alltoallsmem));
    check_alltoalls<uint32_t>(scene, CALL(uint32_alltoalls), kFew, 1, 1);
    check_alltoalls<uint32_t>(scene, CALL(uint32_alltoalls), kFew, 1, 4);
    check_alltoalls<uint32_t>(scene, CALL(uint32_alltoalls), kFew, 4, 1);
  });
}

// Large counts are shared out among the members, so that dest stays the same size in any job.
size_t share_of(const Scene& scene, size_t count) {
  return count > 1000 ? count / scene.size() : count;
}

// A network may move strided elements one by one.
size_t strided_share_of(const Scene& scene, size_t count) {
  return share_of(scene, std::min(count, on_slow_network() ? size_t{20} : size_t{5000}));
}

TEST(TeamMovement, WorksAtEverySize) {
  for_each_team([](const Scene& scene) {
    for (const size_t count : kCounts) {
      check_broadcast<uint32_t>(scene, CALL(uint32_broadcast), count);
      check_collect<uint32_t>(scene, CALL(uint32_collect), share_of(scene, count));
      check_fcollect<uint32_t>(scene, CALL(uint32_fcollect), share_of(scene, count));
      check_alltoall<uint32_t>(scene, CALL(uint32_alltoall), share_of(scene, count));
      check_alltoalls<uint32_t>(scene, CALL(uint32_alltoalls), strided_share_of(scene, count));
    }
  });
}

TEST(TeamMovement, AnyMemberCanBeTheRoot) {
  for_each_team([](const Scene& scene) {
    for (int root = 0; root < scene.size(); ++root) {
      check_broadcast_from<uint32_t>(scene, CALL(uint32_broadcast), kFew, root);
      check_broadcast_from<uint32_t>(scene, CALL(uint32_broadcast), 5000, root);
    }
  });
}

// The standard is silent on this, but programs in use do it.
TEST(TeamMovement, BroadcastWorksInPlace) {
  for_each_team([](const Scene& scene) {
    for (const size_t count : kCounts) {
      fill_samples(scene.dest<int>(), count, scene.rank);
      scene.barrier();
      EXPECT_EQ(shmem_int_broadcast(scene.team, scene.dest<int>(), scene.dest<int>(), count, 0), 0);
      expect_elements("broadcast", scene.dest<int>(), samples<int>(count, 0));
    }
  });
}

TEST(TeamMovement, DestAndSourceMayLieInDifferentKindsOfMemory) {
  for_each_memory([](Memory memory) {
    constexpr size_t kCount = 700;
    const Symmetric<int> source(memory, kCount);
    const Symmetric<int> dest(other_than(memory), kCount * shmem_n_pes());
    fill_samples(source.data(), kCount, shmem_my_pe());
    EXPECT_EQ(shmem_int_fcollect(SHMEM_TEAM_WORLD, dest.data(), source.data(), kCount), 0);
    for (int pe = 0; pe < shmem_n_pes(); ++pe) {
      expect_elements("fcollect", &dest[pe * kCount], samples<int>(kCount, pe));
    }
  });
}

// The root has nothing to wait for, so it may get many calls ahead of the others.
TEST(TeamMovement, BroadcastsFromOneRootNeedNoSyncBetweenThem) {
  for_each_team([](const Scene& scene) {
    const auto calls = sized<size_t>(300);
    for (size_t call = 0; call < calls; ++call) {
      *scene.source<long>() = sample<long>(scene.rank, call);
      shmem_long_broadcast(scene.team, scene.dest<long>() + call, scene.source<long>(), 1, 0);
    }
    expect_elements("broadcasts", scene.dest<long>(), samples<long>(calls, 0));
  });
}

// Every call gets a fresh dest, and all share one source.
TEST(TeamMovement, DifferentCollectivesNeedNoSyncBetweenThem) {
  for_each_team([](const Scene& scene) {
    const int size = scene.size();
    int* source = scene.source<int>();
    int* dest = scene.dest<int>();
    std::vector<int> expected;
    for (int call = 0; call < sized(120); ++call) {
      const size_t count = call % 7 == 0 ? 600 : 1 + call % 3;
      int* result = dest + expected.size();
      const auto expect_from = [&](int rank, size_t first) {
        for (size_t k = 0; k < count; ++k)
          expected.push_back(sample<int>(call * size + rank, first + k));
      };
      fill_samples(source, count * size, call * size + scene.rank);
      switch (random_bits(0, call) % 5) {
        case 0:
          shmem_int_broadcast(scene.team, result, source, count, call % size);
          expect_from(call % size, 0);
          break;
        case 1:
          shmem_int_collect(scene.team, result, source, count);
          for (int rank = 0; rank < size; ++rank) expect_from(rank, 0);
          break;
        case 2:
          shmem_int_fcollect(scene.team, result, source, count);
          for (int rank = 0; rank < size; ++rank) expect_from(rank, 0);
          break;
        case 3:
          shmem_int_alltoall(scene.team, result, source, count);
          for (int rank = 0; rank < size; ++rank) expect_from(rank, scene.rank * count);
          break;
        default:
          std::fill_n(source, count, call + scene.rank);
          shmem_int_max_reduce(scene.team, result, source, count);
          expected.insert(expected.end(), count, call + size - 1);
      }
    }
    expect_elements("results", dest, expected);
  });
}

TEST(ActiveSetMovement, WorksAtEverySizeAndRestoresPSync) {
  for_each_active_set([](const Scene& scene) {
    for (const size_t count : kCounts) {
      check_broadcast<uint32_t>(scene, CALL(broadcast32), count);
      check_broadcast<uint64_t>(scene, CALL(broadcast64), count);
      check_collect<uint32_t>(scene, CALL(collect32), share_of(scene, count));
      check_collect<uint64_t>(scene, CALL(collect64), share_of(scene, count));
      check_fcollect<uint32_t>(scene, CALL(fcollect32), share_of(scene, count));
      check_fcollect<uint64_t>(scene, CALL(fcollect64), share_of(scene, count));
      check_alltoall<uint32_t>(scene, CALL(alltoall32), share_of(scene, count));
      check_alltoall<uint64_t>(scene, CALL(alltoall64), share_of(scene, count));
      check_alltoalls<uint32_t>(scene, CALL(alltoalls32), strided_share_of(scene, count));
      check_alltoalls<uint64_t>(scene, CALL(alltoalls64), strided_share_of(scene, count));
    }
  });
}

TEST(ActiveSetMovement, TheRootIsAnIndexIntoTheSet) {
  for_each_active_set([](const Scene& scene) {
    for (int root = 0; root < scene.size(); ++root) {
      check_broadcast_from<uint64_t>(scene, CALL(broadcast64), kFew, root);
    }
  });
}

// Nobody finishes an fcollect before all have left the one before, so two pSyncs are enough.
TEST(ActiveSetMovement, AlternatingPSyncsNeedNoSyncBetweenCalls) {
  for_each_active_set([](const Scene& scene) {
    const auto calls = sized<size_t>(100);
    const std::vector<long> idle(size_t{2} * SHMEM_COLLECT_SYNC_SIZE, SHMEM_SYNC_VALUE);
    std::copy(idle.begin(), idle.end(), scene.spare<long>());
    scene.barrier();
    std::vector<int64_t> expected;
    for (size_t call = 0; call < calls; ++call) {
      *scene.source<int64_t>() = sample<int64_t>(scene.rank, call);
      shmem_fcollect64(scene.dest<int64_t>() + expected.size(), scene.source<int64_t>(), 1,
                       scene.members.start, scene.members.log_stride(), scene.size(),
                       scene.spare<long>() + call % 2 * SHMEM_COLLECT_SYNC_SIZE);
      for (int rank = 0; rank < scene.size(); ++rank)
        expected.push_back(sample<int64_t>(rank, call));
    }
    expect_elements("results", scene.dest<int64_t>(), expected);
    scene.barrier();
    expect_elements("pSync", scene.spare<long>(), idle);
  });
}

TEST(ActiveSetMovement, DisjointSetsShareOnePSyncAtTheSameTime) {
  for_each_memory([](Memory memory) {
    const int parity = shmem_my_pe() % 2;
    const int size = (shmem_n_pes() + 1 - parity) / 2;
    const Symmetric<long> psync(memory, SHMEM_COLLECT_SYNC_SIZE, SHMEM_SYNC_VALUE);
    const Symmetric<int32_t> source(memory, 1, shmem_my_pe());
    const Symmetric<int32_t> dest(memory, shmem_n_pes(), -1);
    shmem_collect32(dest.data(), source.data(), 1, parity, 1, size, psync.data());
    for (int rank = 0; rank < size; ++rank) EXPECT_EQ(dest[rank], parity + 2 * rank);
  });
}

}  // namespace
}  // namespace pgas::test
