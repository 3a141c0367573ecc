// A job that has more PEs than a worker may have connections.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <latch>
#include <random>

#include "coll/movement.hpp"
#include "runtime/exit/abort_broadcast.hpp"
#include "unit/net/on_hardware.hpp"

namespace pgas::test {
namespace {

using namespace std::chrono_literals;
using enum LocalCompletion;
using Health = FakeNetwork::Health;

constexpr int kPes = 12;
constexpr size_t kRowAndColumn = 3 + 2;
// PE 0's gateway to the PEs from 4 to 7.
constexpr int kGateway = 4;

JobShape three_nodes_of_four(size_t spare_connections) {
  JobShape shape{.pes = kPes, .pes_per_node = 4, .hardware = Hardware::like_verbs()};
  shape.tuning.max_connections = kRowAndColumn + spare_connections;
  return shape;
}

void add_one(Router& router, int pe) {
  router.atomic(pe, kWord, Atomic::of(AtomicOp::kAdd, kOne), nullptr);
}

uint64_t fetch(Router& router, int pe) {
  return router.fetching(pe, kWord, AtomicOp::kFetch, uint64_t{0});
}

TEST(Relay, NoPeExceedsItsLimitThoughAllAreBusyWithAll) {
  FakeJob job(three_nodes_of_four(2));
  job.run([](FakePe& self) {
    const std::vector block(10 * kKiB, static_cast<std::byte>(self.pe() + 1));
    for (int step = 0; step < 3 * kPes; ++step) {
      const int pe = (self.pe() + step) % kPes;
      self.router().put(pe, kData + self.pe() * block.size(), block.data(), block.size());
      add_one(self.router(), pe);
      self.router().quiet();
    }
  });
  for (int pe = 0; pe < kPes; ++pe) {
    EXPECT_LE(job.pe(pe).counters.connections.get(), kRowAndColumn + 2);
    EXPECT_EQ(word_of(job, pe), 3U * kPes);
    for (size_t from = 0; from < kPes; ++from) {
      const std::span block(job.pe(pe).at<uint8_t>(kData + from * 10 * kKiB), 10 * kKiB);
      EXPECT_EQ(std::ranges::count(block, from + 1), 10 * kKiB);
    }
  }
}

TEST(Relay, ACallerThatIsRefusedGoesByWayOfItsGateway) {
  FakeJob job(three_nodes_of_four(2));
  job.run([](FakePe& self) { add_one(self.router(), 0); });
  EXPECT_EQ(word_of(job, 0), kPes);
  EXPECT_EQ(job.network().counts().refusals, 6U - 2U);
}

// A host with few PEs gives each a larger share of its adapter, which may be enough for all peers.
TEST(Relay, APeWithRoomForAllDoesNotKeepCallingAPeerThatIsFull) {
  JobShape shape = three_nodes_of_four(0);
  shape.tuning.connect_after_bytes = 64 * kKiB;
  FakeHost host(shape, Placement::repeating({0, 1, shape.pes_per_node}, kPes));
  FakeNetwork network(shape.hardware, shape.seed);
  std::deque<FakePe> pes;
  for (int pe = 0; pe < kPes; ++pe) {
    host.shape.tuning.max_connections = pe < 4 ? 2 * kPes : kRowAndColumn;
    pes.emplace_back(pe, host, network.open(pe));
  }
  for (int update = 0; update < 1000; ++update) {
    pes[0].router().fetching(5, kWord, AtomicOp::kAdd, kOne);
  }
  EXPECT_EQ(load_acquire(pes[5].at<uint64_t>(kWord)), 1000U);
  EXPECT_EQ(network.counts().refusals, 1U);

  // Each would earn a call, but for the refusals.
  const std::vector block(shape.tuning.connect_after_bytes, std::byte{1});
  for (int put = 0; put < 16; ++put) {
    pes[0].router().put(5, kData, block.data(), block.size());
    pes[0].router().quiet();
  }
  EXPECT_LE(network.counts().refusals, 4U);
}

// Each block covers the words of its own and later rounds, so a late one leaves a trace in them.
TEST(Relay, ABusyPeerGetsAConnectionAndNothingIsReordered) {
  constexpr size_t kRoundsPerQuiet = 4;
  constexpr size_t kBlockWords = 100;
  FakeJob job(three_nodes_of_four(1));
  on_pe_0(job, [&](Router& router) {
    std::vector<uint64_t> expected(kRoundsPerQuiet + kBlockWords - 1);
    uint64_t value = 0;
    for (size_t after = 0; after != 5; after += job.network().counts().writes == 0 ? 0 : 1) {
      for (size_t round = 0; round < kRoundsPerQuiet; ++round) {
        for (const size_t words : {kBlockWords, size_t{1}}) {
          const std::span source = std::span(expected).subspan(round, words);
          std::ranges::fill(source, ++value);
          router.put(5, kData + round * sizeof value, source.data(), source.size_bytes());
          router.fence(router.default_context());
        }
      }
      router.quiet();
      EXPECT_THAT(std::span(job.pe(5).at<uint64_t>(kData), expected.size()),
                  testing::ElementsAreArray(expected));
    }
  });
  EXPECT_GT(job.pe(kGateway).counters.relayed.get(), 0U);
}

// Each one waits for its answer, so that no pack can carry it.
TEST(Relay, LoneUpdatesEarnAConnectionLessThanOnceInTenThousand) {
  JobShape shape = three_nodes_of_four(1);
  shape.hardware.retry_one_in = UINT32_MAX;
  shape.tuning.connect_after_bytes = net::Tuning().connect_after_bytes;
  FakeJob job(shape);
  on_pe_0(job, [](Router& router) {
    for (int update = 0; update < 10'000; ++update) {
      router.fetching(5, kWord, AtomicOp::kAdd, kOne);
    }
  });
  EXPECT_EQ(word_of(job, 5), 10'000U);
  EXPECT_EQ(job.pe(kGateway).counters.relayed.get(), 10'000U);
}

TEST(Relay, AnAllToAllTakesNoneOfTheSpareConnections) {
  constexpr size_t kBlock = 20 * kKiB;
  constexpr Location kResult = FakeJob::heap(512 * kKiB);
  FakeJob job(three_nodes_of_four(4));
  job.run([&](FakePe& self) {
    std::ranges::fill(std::span(self.at<uint8_t>(kData), kPes * kBlock), self.pe());
    coll::all_to_all(self.world(), kResult, kData, {kBlock, 1, kBlock, kBlock});
    for (size_t from = 0; from < kPes; ++from) {
      EXPECT_EQ(self.at<uint8_t>(kResult)[from * kBlock + kBlock - 1], from);
    }
    EXPECT_LE(self.counters.connections.get(), kRowAndColumn);
  });
}

TEST(Relay, AGatewayThatCannotSendIsGivenOnlyAWindow) {
  JobShape shape = three_nodes_of_four(0);
  shape.tuning.max_unfinished = 1000;
  shape.tuning.pack_pool_bytes = 0;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    fetch(router, 5);
    const size_t before = job.network().counts().messages;
    job.network().set_health(kGateway, Health::kCongested);
    for (int update = 0; update < 500; ++update) add_one(router, 5);
    // Another node is served meanwhile.
    EXPECT_EQ(fetch(router, 8), 0U);
    EXPECT_LE(job.network().counts().messages - before, shape.tuning.relay_window + 2);
    job.network().set_health(kGateway, Health::kWell);
  });
  EXPECT_EQ(word_of(job, 5), 500U);
}

// The fake network aborts if a key is used once its region has gone.
TEST(Relay, RegionsSplitWhilePeersChangeFromRelaysToConnections) {
  for (uint64_t seed = 1; seed <= 12; ++seed) {
    JobShape shape{.pes = 6, .pes_per_node = 2, .seed = seed};
    shape.hardware = seed % 2 == 0 ? Hardware::like_verbs() : Hardware::like_verbs_that_reorders();
    shape.workers = seed % 3 == 0 ? 2 : 1;
    shape.tuning.max_connections = 3 + 1;
    shape.tuning.connect_after_bytes = 4 * kKiB;
    FakeJob job(shape);
    std::atomic<bool> is_over = false;
    std::atomic<size_t> rounds = 0;
    job.run([&](FakePe& self) {
      Router& router = self.router();
      if (self.pe() == 0) {
        // Each step splits the first region in two. The peers' blocks lie across the cuts.
        for (size_t end = 128 * kKiB; end > 8 * kKiB; end -= 8 * kKiB) {
          const size_t seen = rounds;
          await([&] { return rounds > seen + 2; });
          const size_t cut = end - 8 * kKiB;
          EXPECT_TRUE(
              router.shrink_region(kWord, std::array{Interval{0, cut}, Interval{cut, end}}));
        }
        is_over = true;
      }
      if (self.pe() < 2) return;
      Context context;
      router.open(context);
      const Location mine = FakeJob::heap(static_cast<size_t>(self.pe()) * 16 * kKiB - 800);
      for (uint64_t round = 2; !is_over; round += 2, ++rounds) {
        const std::vector<uint64_t> block(200, round);
        const uint64_t later = round + 1;
        router.put({context, 0}, mine, block.data(), block.size() * sizeof round, kAtQuiet);
        router.fence(context);
        router.put({context, 0}, mine, &later, sizeof later);
        router.put({context, 0}, mine + 1592, &later, sizeof later);
        router.quiet({&context});
        EXPECT_EQ(word_of(job, 0, mine), later) << seed;
        EXPECT_EQ(word_of(job, 0, mine + 800), round) << seed;
        EXPECT_EQ(word_of(job, 0, mine + 1592), later) << seed;
      }
    });
  }
}

TEST(Relay, TheEndOfTheJobGoesRoundAStoppedGateway) {
  FakeJob job(three_nodes_of_four(0));
  job.network().set_health(1, Health::kStopped);  // It is the gateway of PE 5 to PE 0.
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  std::atomic<int> informed = 0;
  std::array<std::optional<AbortBroadcast>, kPes> broadcasts;
  job.run([&](FakePe& self) {
    broadcasts.at(static_cast<size_t>(self.pe()))
        .emplace(self.router(), kWord, cpus, [&](ExitReason) { ++informed; });
  });
  on_pe_0(job, [&](Router&) {
    broadcasts[5].value().announce({.kind = ExitReason::Kind::kGlobalExit, .pe = 5});
    await([&] { return informed == kPes; });
    job.network().set_health(1, Health::kWell);
  });
}

TEST(Relay, ADeadHostIsNoticedThroughItsGateway) {
  JobShape shape = three_nodes_of_four(0);
  shape.tuning.heartbeat = 5ms;
  FakeJob job(shape);
  on_pe_0(job, [](Router& router) { fetch(router, 5); });
  std::future failure = job.pe(0).failure();
  for (int pe = 4; pe < 8; ++pe) job.network().set_health(pe, Health::kDead);
  ASSERT_EQ(failure.wait_for(20s), std::future_status::ready);
  EXPECT_THAT(failure.get(), testing::HasSubstr("PE 4"));
}

}  // namespace
}  // namespace pgas::test
