// The collectives and locks over any mix of mapped peers and an unkind network.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <numeric>

#include "coll/active_set.hpp"
#include "coll/movement.hpp"
#include "coll/reduce.hpp"
#include "rma/lock.hpp"
#include "unit/generators.hpp"

namespace pgas::test {
namespace {

using coll::Group;
using coll::Span;
using Words = std::vector<uint64_t>;

constexpr Location kSync = FakeJob::heap(0);
constexpr Location kSource = FakeJob::heap(4 * kKiB);
constexpr Location kDest = FakeJob::heap(FakeJob::kHeapBytes / 2);
constexpr size_t kWord = sizeof(uint64_t);

// What `rank` gives in `round`.
Words given(int rank, int round, size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), rank * 1'000'003 + round * 10'007);
  return words;
}

struct Scene {
  FakePe& self;
  Group& group;
  int round;
  size_t count;

  void offer(size_t words) const {
    std::ranges::copy(given(group.rank(), round, words), self.at<uint64_t>(kSource));
  }
  void expect(Location where, const Words& expected) const {
    const uint64_t* found = self.at<uint64_t>(where);
    EXPECT_EQ(Words(found, found + expected.size()), expected) << "PE " << self.pe();
  }
};

// Runs a collective several times with no sync in between, on the world and as an active set.
void check_everywhere(const std::function<void(const Scene&)>& collective) {
  const size_t count = *rc::gen::element<size_t>(0, 1, 6, 7, 126, 127, 1500);
  FakeJob(any_shape(7)).run([&](FakePe& self) {
    coll::ActiveSet active_set(self.router(), self.world().members().ranks(), kSync);
    for (int round = 0; round < 6; ++round) {
      collective({self, round < 3 ? static_cast<Group&>(self.world()) : active_set, round, count});
    }
    const Scene last{self, active_set, 0, 0};
    last.expect(kSync, Words(coll::ActiveSet::kSyncBytes / kWord, 0));
  });
  RC_ASSERT(!testing::Test::HasFailure());
}

RC_GTEST_PROP(Collectives, BroadcastGivesAllTheRootsWords, ()) {
  check_everywhere([](const Scene& scene) {
    const int root = scene.round % scene.group.size();
    scene.offer(scene.count);
    coll::broadcast(scene.group, kDest, kSource, scene.count * kWord, root);
    scene.expect(kDest, given(root, scene.round, scene.count));
  });
}

RC_GTEST_PROP(Collectives, GatherLinesUpEqualParts, ()) {
  check_everywhere([](const Scene& scene) {
    Words expected;
    for (int rank = 0; rank < scene.group.size(); ++rank) {
      std::ranges::copy(given(rank, scene.round, scene.count), std::back_inserter(expected));
    }
    scene.offer(scene.count);
    coll::allgather(scene.group, kDest, kSource, scene.count * kWord);
    scene.expect(kDest, expected);
  });
}

RC_GTEST_PROP(Collectives, GatherLinesUpUnequalParts, ()) {
  check_everywhere([](const Scene& scene) {
    const auto count_of = [&](int rank) { return scene.count * ((rank + scene.round) % 3); };
    Words expected;
    for (int rank = 0; rank < scene.group.size(); ++rank) {
      std::ranges::copy(given(rank, scene.round, count_of(rank)), std::back_inserter(expected));
    }
    const auto dest = [&](size_t total) {
      EXPECT_EQ(total, expected.size() * kWord);
      return kDest;
    };
    scene.offer(count_of(scene.group.rank()));
    coll::allgatherv(scene.group, dest, kSource, count_of(scene.group.rank()) * kWord);
    scene.expect(kDest, expected);
  });
}

RC_GTEST_PROP(Collectives, AllToAllTransposes, ()) {
  check_everywhere([](const Scene& scene) {
    const size_t total = scene.count * scene.group.size();
    Words expected;
    for (int rank = 0; rank < scene.group.size(); ++rank) {
      std::copy_n(given(rank, scene.round, total).begin() + scene.group.rank() * scene.count,
                  scene.count, std::back_inserter(expected));
    }
    scene.offer(total);
    coll::all_to_all(scene.group, kDest, kSource, scene.count * kWord);
    scene.expect(kDest, expected);
  });
}

RC_GTEST_PROP(Collectives, SumsAndScansAreRightInPlaceToo, (bool in_place)) {
  const Span span = *rc::gen::element(Span::kAll, Span::kUpToSelf, Span::kBeforeSelf);
  check_everywhere([&](const Scene& scene) {
    Words expected(scene.count);
    for (int rank = 0; rank < scene.group.size(); ++rank) {
      if (span == Span::kUpToSelf && rank > scene.group.rank()) break;
      if (span == Span::kBeforeSelf && rank == scene.group.rank()) break;
      std::ranges::transform(expected, given(rank, scene.round, scene.count), expected.begin(),
                             std::plus());
    }
    const Location dest = in_place ? kSource : kDest;
    scene.offer(scene.count);
    coll::reduce(scene.group, dest, kSource, scene.count, coll::kKernel<coll::Sum, uint64_t>, span);
    scene.expect(dest, expected);
  });
}

TEST(Collectives, LargeBroadcastIsScatteredAndGatheredFromAnyRoot) {
  constexpr size_t kWords = 300 * kKiB / kWord + 1;
  for (const int pes : {3, 4, 7}) {
    FakeJob({.pes = pes, .pes_per_node = 1}).run([&](FakePe& self) {
      for (int root = 0; root < pes; ++root) {
        const Scene scene{self, self.world(), root, kWords};
        scene.offer(kWords);
        coll::broadcast(self.world(), kDest, kSource, kWords * kWord, root);
        scene.expect(kDest, given(root, root, kWords));
      }
    });
  }
}

TEST(Collectives, ARootThatRunsAheadOverwritesNothing) {
  FakeJob({.pes = 5, .pes_per_node = 1}).run([](FakePe& self) {
    for (int round = 0; round < 300; ++round) {
      const Scene scene{self, self.world(), round, 2};
      scene.offer(scene.count);
      coll::broadcast(self.world(), kDest, kSource, scene.count * kWord, round / 140);
      scene.expect(kDest, given(round / 140, round, scene.count));
    }
  });
}

// A flat algorithm would have every PE talk to every other.
TEST(Collectives, OnlyLeadersUseTheNetwork) {
  FakeJob job({.pes = 8, .pes_per_node = 3});
  job.run([](FakePe& self) {
    Group& world = self.world();
    for (const size_t count : {1, 20}) {
      coll::broadcast(world, kDest, kSource, count * kWord, 4);
      coll::allgather(world, kDest, kSource, count * kWord);
      coll::allgatherv(
          world, [](size_t) { return kDest; }, kSource, count * kWord);
      coll::all_to_all(world, kDest, kSource, count * kWord);
      coll::reduce(world, kDest, kSource, count, coll::kKernel<coll::Sum, uint64_t>, Span::kAll);
    }
    coll::reduce(world, kDest, kSource, 1, coll::kKernel<coll::Sum, uint64_t>, Span::kUpToSelf);
  });
  EXPECT_EQ(job.network().counts().senders, (std::set{0, 3, 6}));
}

TEST(Barrier, CompletesPutsThatTheNetworkRefusedAndReordered) {
  constexpr int kPes = 5;
  constexpr size_t kWords = 40;
  FakeJob job({.pes = kPes, .pes_per_node = 2, .hardware = Hardware::like_verbs()});
  job.run([](FakePe& self) {
    for (int round = 0; round < 10; ++round) {
      const Words words = given(self.pe(), round, kWords);
      for (size_t i = 0; i < kWords; ++i) {
        self.router().put((self.pe() + 2) % kPes, kDest + i * kWord, &words[i], kWord,
                          LocalCompletion::kAtQuiet);
      }
      self.world().barrier();
      const Scene scene{self, self.world(), round, kWords};
      scene.expect(kDest, given((self.pe() + kPes - 2) % kPes, round, kWords));
      self.world().sync();
    }
  });
  EXPECT_GT(job.network().counts().retries, 0U);
  EXPECT_GT(job.network().counts().overtakings, 0U);
}

RC_GTEST_PROP(Lock, LetsOnePeInAtATimeAndCompletesItsPuts, ()) {
  constexpr uint64_t kTurns = 15;
  const JobShape shape = any_shape(5);
  FakeJob job(shape);
  job.run([](FakePe& self) {
    Lock lock(self.router(), kSync);
    for (uint64_t turn = 0; turn < kTurns; ++turn) {
      if (turn % 2 == 0 || !lock.try_acquire()) lock.await_turn(lock.join_queue());
      uint64_t count = 0;
      self.router().get(0, &count, kDest, kWord);
      ++count;
      self.router().put(0, kDest, &count, kWord, LocalCompletion::kAtQuiet);
      lock.release();
    }
  });
  RC_ASSERT(*job.pe(0).at<uint64_t>(kDest) == kTurns * shape.pes);
  for (int pe = 0; pe < shape.pes; ++pe) RC_ASSERT(*job.pe(pe).at<uint64_t>(kSync) == 0U);
}

}  // namespace
}  // namespace pgas::test
