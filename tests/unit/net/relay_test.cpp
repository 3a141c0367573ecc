// A job that has more PEs than a worker may have connections.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <latch>
#include <random>

#include "coll/movement.hpp"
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

TEST(Relay, ABusyPeerGetsAConnectionAndNothingIsReordered) {
  FakeJob job(three_nodes_of_four(1));
  on_pe_0(job, [&](Router& router) {
    uint64_t last = 0;
    uint64_t seen = 0;
    for (size_t after = 0; after<20; after += job.network().counts().writes> 0 ? 1 : 0) {
      const std::vector<uint64_t> block(100, ++last);
      router.put(5, kData, block.data(), block.size() * sizeof last);
      router.fence(router.default_context());
      router.put(5, kWord, &last, sizeof last);
      router.fence(router.default_context());
      EXPECT_GE(word_of(job, 5), std::exchange(seen, word_of(job, 5)));
      if (last % 4 == 0) router.quiet();
    }
    router.quiet();
    EXPECT_EQ(word_of(job, 5), last);
    EXPECT_EQ(std::ranges::count(std::span(job.pe(5).at<uint64_t>(kData), 100), last), 100);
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

TEST(Relay, AStoppedTargetHoldsOnlyAWindowAtItsGateway) {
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
