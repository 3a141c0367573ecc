// The collectives and locks over any mix of mapped peers and an unkind network.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "coll/active_set.hpp"
#include "coll/in_place.hpp"
#include "coll/movement.hpp"
#include "coll/reduce.hpp"
#include "rma/lock.hpp"
#include "unit/generators.hpp"

namespace pgas::test {
namespace {

using coll::Group;
using coll::Scan;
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
  const size_t count = *rc::gen::element<size_t>(0, 1, 32, 33, 126, 127, 2100);
  FakeJob(any_shape(7)).run([&](FakePe& self) {
    coll::ActiveSets sets(self.teams().setup());
    coll::ActiveSets::Lease lease(sets, self.world().members().ranks(), kSync);
    Group& active_set = lease.group();
    for (int round = 0; round < 6; ++round) {
      collective({self, round < 3 ? self.world() : active_set, round, count});
    }
    const Scene last{self, active_set, 0, 0};
    last.expect(kSync, Words(Group::kSharedBytes / kWord, 0));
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
  const Scan span = *rc::gen::element(Scan::kNo, Scan::kInclusive, Scan::kExclusive);
  check_everywhere([&](const Scene& scene) {
    Words expected(scene.count);
    for (int rank = 0; rank < scene.group.size(); ++rank) {
      if (span == Scan::kInclusive && rank > scene.group.rank()) break;
      if (span == Scan::kExclusive && rank == scene.group.rank()) break;
      std::ranges::transform(expected, given(rank, scene.round, scene.count), expected.begin(),
                             std::plus());
    }
    const Location dest = in_place ? kSource : kDest;
    scene.offer(scene.count);
    coll::reduce(scene.group, dest, kSource, scene.count, coll::kOperator<coll::Sum, uint64_t>,
                 span);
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

// One PE is late, and still needs the last round's result in its dest.
void check_pushed(uint64_t seed) {
  JobShape shape{.pes = 2 + static_cast<int>(seed / 4 % 4),
                 .pes_per_node = seed % 3 == 0 && seed >= 4 ? 2 : 1,
                 .seed = seed};
  shape.hardware.capabilities.max_payload =
      std::max(shape.hardware.capabilities.max_payload, 900UL);
  const int kind =
      static_cast<int>(seed % 4);  // A sum in place, one that is not, a broadcast, a collect.
  const size_t count = (kind == 3 ? 70 : 290) * kKiB / kWord + 1;
  FakeJob(shape).run([&](FakePe& self) {
    Group& world = self.world();
    for (int round = 0; round < 2; ++round) {
      const Scene scene{self, world, round, count};
      const int root = round % world.size();
      Words expected = kind == 2 ? given(root, round, count) : Words(kind == 3 ? 0 : count);
      for (int rank = 0; rank < world.size() && kind != 2; ++rank) {
        const Words theirs = given(rank, round, count);
        if (kind == 3) expected.insert(expected.end(), theirs.begin(), theirs.end());
        if (kind < 2) std::ranges::transform(expected, theirs, expected.begin(), std::plus());
      }
      const Location dest = kind == 0 ? kSource : kDest;
      scene.offer(count);
      if (kind < 2)
        coll::reduce(world, dest, kSource, count, coll::kOperator<coll::Sum, uint64_t>, Scan::kNo);
      if (kind == 2) coll::broadcast(world, dest, kSource, count * kWord, root);
      if (kind == 3) coll::allgather(world, dest, kSource, count * kWord);
      if (self.pe() == static_cast<int>(shape.seed % world.size()))
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
      scene.expect(dest, expected);
    }
  });
}

TEST(Collectives, PushedOnesAreRightBackToBackWithALatePe) {
  for (uint64_t seed = 0; seed < 16 && !HasFailure(); ++seed) check_pushed(seed);
}

// PE 0's first threads take all the places that they may. PE 1 has one thread, which comes to them
// last, and never gets there unless the later ones find places too.
TEST(Collectives, MoreThreadsPushThanThereArePlaces) {
  constexpr size_t kThreads = 2 * coll::Staging::kPlaces;
  constexpr size_t kWords = 64 * kKiB / kWord;
  FakeJob(
      {.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_ucx_over_tcp(), .threaded = true})
      .run([](FakePe& self) {
        coll::ActiveSets sets(self.teams().setup());
        const auto broadcast = [&](size_t number) {
          coll::ActiveSets::Lease lease(sets, {0, 1, 2}, kSync + number * Group::kSharedBytes);
          const Location words = kSource + number * kWords * kWord;
          const Scene scene{self, lease.group(), static_cast<int>(number), kWords};
          std::ranges::copy(given(self.pe(), scene.round, kWords), self.at<uint64_t>(words));
          coll::broadcast(lease.group(), words, words, kWords * kWord, 1);
          scene.expect(words, given(1, scene.round, kWords));
        };
        std::vector<std::jthread> threads;
        for (size_t number = 0; number < kThreads; ++number) {
          if (self.pe() == 0) threads.emplace_back(broadcast, number);
          std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
        for (size_t number = kThreads; self.pe() == 1 && number-- > 0;) broadcast(number);
      });
}

TEST(Collectives, PushingWithAPeThatExpectsAnotherSizeIsAnError) {
  for (const auto& sizes :
       {std::array{200 * kKiB, 8UL}, {8UL, 200 * kKiB}, {200 * kKiB, 100 * kKiB}}) {
    FakeJob job({.pes = 2, .pes_per_node = 1});
    std::atomic<bool> refused = false;
    std::array<std::optional<coll::Executor>, 2> executors;  // Their receives stay posted.
    job.run([&](FakePe& self) {
      coll::Executor& executor = executors[self.pe()].emplace(
          self.teams().setup(), FinalizeWatch::Need::kBlockingCollective);
      const size_t bytes = sizes[static_cast<size_t>(self.pe())];
      const coll::CollectiveArgs args{.kind = coll::CollectiveArgs::Kind::kBroadcast,
                                      .buffer = {self.at<std::byte>(kDest), bytes},
                                      .may_push = true};
      coll::plan_broadcast(executor.start(99, args), self.world().hierarchy().leaders(), 0, bytes);
      try {
        self.router().waiter().until([&] { return executor.advance(), refused.load(); });
      } catch (const Error& error) {
        EXPECT_TRUE(std::string_view(error.what()).ends_with("one of another size"));
        refused = true;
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

// Four PEs to a node, in blocks or in turn.
JobShape three_nodes(bool round_robin) {
  JobShape shape{.pes = 12, .pes_per_node = 4};
  for (int pe = 0; round_robin && pe < shape.pes; ++pe) shape.host_of_pe.push_back(pe % 3);
  return shape;
}

// Ranks from `first` to `last`. Only ranges that adjoin, in the right order, combine to a range.
struct Range {
  int64_t first;
  int64_t last;

  static void join(void* left, const void* right, size_t count, void* /*user*/) {
    for (size_t i = 0; i < count; ++i) {
      Range& lower = static_cast<Range*>(left)[i];
      const Range& upper = static_cast<const Range*>(right)[i];
      lower = lower.last + 1 == upper.first ? Range{lower.first, upper.last} : Range{-9, -9};
    }
  }
};

TEST(Collectives, AnOperatorThatDoesNotCommuteSeesRanksInOrder) {
  for (const bool round_robin : {false, true}) {
    FakeJob(three_nodes(round_robin)).run([](FakePe& self) {
      coll::NonblockingCollectives nonblocking;
      for (const size_t count : {1, 2000, 1, 2000}) {
        for (const bool blocking : {true, false}) {
          std::vector ranges(count, Range{self.pe(), self.pe()});
          const coll::CollectiveArgs args{coll::CollectiveArgs::Kind::kReduction,
                                          std::as_writable_bytes(std::span(ranges)),
                                          0,
                                          {sizeof(Range), nullptr, Range::join}};
          Request request(blocking ? 0 : 1);
          blocking ? coll::run_in_place(self.world(), args)
                   : nonblocking.start(self.world(), args, request);
          self.router().waiter().until([&] { return nonblocking.advance(), request.done(); });
          EXPECT_TRUE(
              std::ranges::all_of(ranges, [](Range it) { return it.first == 0 && it.last == 11; }));
        }
      }
    });
  }
}

TEST(Collectives, FloatingPointBitsDoNotDependOnSocketsOrCores) {
  for (const int pes_per_node : {10, 20}) {
    std::mutex mutex;
    std::set<std::vector<double>> results;
    for (const int sockets : {1, 2, 3}) {
      FakeJob job({.pes = 20,
                   .pes_per_node = pes_per_node,
                   .sockets = sockets,
                   .oversubscribed = sockets == 1});
      job.run([&](FakePe& self) {
        std::vector<double> all;
        for (const size_t count : {8, 60, 3000}) {
          const std::span values(self.at<double>(kSource), count);
          for (int i = 0; double& value : values) value = 1.0 / (3 + self.pe() * 7 + i++);
          coll::reduce(self.world(), kSource, kSource, count, coll::kOperator<coll::Sum, double>,
                       Scan::kNo);
          all.insert(all.end(), values.begin(), values.end());
        }
        const std::lock_guard lock(mutex);
        results.insert(all);
      });
    }
    EXPECT_EQ(results.size(), 1U);
  }
}

void expect_sum_over(FakePe& self, coll::ActiveSets& sets, const PeSet& members, Location memory,
                     uint64_t factor) {
  const Location word = memory + Group::kSharedBytes;
  *self.at<uint64_t>(word) = factor * self.pe();
  coll::ActiveSets::Lease lease(sets, members, memory);
  coll::reduce(lease.group(), word, word, 1, coll::kOperator<coll::Sum, uint64_t>, Scan::kNo);
  EXPECT_EQ(*self.at<uint64_t>(word),
            factor * members.size * (members.start + members.pe(members.size - 1)) / 2);
}

// PEs in the middle are in more sets than the others, and so keep different ones.
TEST(ActiveSets, MoreOverlappingOnesThanAreKeptAllWork) {
  std::vector<PeSet> all;
  for (int start = 0; start < 6; ++start) {
    for (int size = 7 - start; start + size <= 12; ++size) all.push_back({start, 1, size});
    all.push_back({start, 2, 3});
  }
  ASSERT_GT(all.size(), 2 * coll::ActiveSets::kMostKept);
  FakeJob(three_nodes(/*round_robin=*/true)).run([&](FakePe& self) {
    coll::ActiveSets sets(self.teams().setup());
    for (uint64_t round = 1; round <= 2; ++round) {
      for (size_t index = 0; index < all.size(); ++index) {
        if (all[index].rank_of(self.pe()) < 0) continue;
        expect_sum_over(self, sets, all[index], kSource + index * 128, round);
      }
    }
  });
}

TEST(ActiveSets, TwoThreadsOnOneSetAreToldApartByTheirSyncArrays) {
  FakeJob({.pes = 5, .pes_per_node = 2, .threaded = true}).run([](FakePe& self) {
    coll::ActiveSets sets(self.teams().setup());
    const auto run = [&](Location memory, uint64_t factor) {
      for (int round = 0; round < 50; ++round)
        expect_sum_over(self, sets, {0, 1, 5}, memory, factor + round);
    };
    const std::jthread other(run, kDest, 1000);
    run(kSource, 1);
  });
}

// A flat algorithm would have every PE talk to every other.
TEST(Collectives, OnlyLeadersUseTheNetwork) {
  FakeJob job({.pes = 8, .pes_per_node = 3});
  job.run([](FakePe& self) {
    coll::ActiveSets sets(self.teams().setup());
    coll::ActiveSets::Lease lease(sets, self.world().members().ranks(), kSync);
    for (const size_t count : {1, 20, 2, 21}) {
      Group& world = count == 1 || count == 20 ? self.world() : lease.group();
      coll::broadcast(world, kDest, kSource, count * kWord, 4);
      coll::allgather(world, kDest, kSource, count * kWord);
      coll::allgatherv(
          world, [](size_t) { return kDest; }, kSource, count * kWord);
      coll::all_to_all(world, kDest, kSource, count * kWord);
      coll::reduce(world, kDest, kSource, count, coll::kOperator<coll::Sum, uint64_t>, Scan::kNo);
    }
    coll::reduce(self.world(), kDest, kSource, 1, coll::kOperator<coll::Sum, uint64_t>,
                 Scan::kInclusive);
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

// Eight PEs fill a short queue, and nine need the general one.
TEST(Lock, ServesWaitersInOrderOfArrival) {
  for (const int pes : {2, 8, 9}) {
    FakeJob job({.pes = pes, .pes_per_node = pes});
    std::atomic<int> joined = 0;
    std::vector<int> served;
    job.run([&](FakePe& self) {
      const int turn = pes - 1 - self.pe();
      Lock lock(self.router(), kSync);
      self.router().waiter().until([&] { return joined == turn; });
      const std::optional<int> ahead = lock.join_queue();
      EXPECT_EQ(ahead.value_or(pes), self.pe() + 1);
      ++joined;
      lock.await_turn(ahead);
      self.router().waiter().until([&] { return joined == pes; });
      served.push_back(turn);
      lock.release();
    });
    EXPECT_TRUE(std::ssize(served) == pes && std::ranges::is_sorted(served));
    for (int pe = 0; pe < pes; ++pe) EXPECT_EQ(*job.pe(pe).at<uint64_t>(kSync), 0U);
  }
}

TEST(Lock, CannotBeClearedByAPeThatOnlyWaitsForIt) {
  FakeJob job({.pes = 2, .pes_per_node = 2});
  Lock holder(job.pe(0).router(), kSync);
  Lock waiter(job.pe(1).router(), kSync);
  EXPECT_EQ(holder.join_queue(), std::nullopt);
  EXPECT_EQ(waiter.join_queue(), 0);
  EXPECT_THROW(waiter.release(), Error);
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
