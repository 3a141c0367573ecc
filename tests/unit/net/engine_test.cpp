// What the engine promises beyond right values: who waits for whom, and what is left behind.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <latch>
#include <numeric>

#include "unit/net/on_hardware.hpp"

namespace pgas::test {
namespace {

using namespace std::chrono_literals;
using enum LocalCompletion;
using Health = FakeNetwork::Health;

// Each test runs on every kind of hardware that the real drivers report.
class EngineOn : public OnHardware {};
INSTANTIATE_TEST_SUITE_P(Hardware, EngineOn, real_hardware());

class EngineWithRdma : public OnHardware {};
INSTANTIATE_TEST_SUITE_P(Hardware, EngineWithRdma,
                         testing::Values(Hardware::like_verbs, Hardware::like_verbs_that_reorders,
                                         Hardware::like_ucx_with_rdma));

TEST_P(EngineOn, AQuietWaitsOnlyForItsContextAndItsPes) {
  FakeJob job(apart(3));
  on_pe_0(job, [&](Router& router) {
    Context other;
    router.open(other);
    job.network().set_health(2, Health::kStopped);
    router.put({other, 2}, kWord, &kOne, sizeof kOne, kAtQuiet);
    router.fence(other);
    router.put(1, kWord, &kOne, sizeof kOne);
    router.quiet();
    EXPECT_EQ(word_of(job, 1), 1U);

    router.atomic({other, 1}, kWord, Atomic::of(AtomicOp::kAdd, kOne), nullptr);
    router.quiet({&other, std::array{1}});
    EXPECT_EQ(word_of(job, 1), 2U);
    EXPECT_EQ(word_of(job, 2), 0U);

    job.network().set_health(2, Health::kWell);
    router.quiet(FlushScope::everything());
    EXPECT_EQ(word_of(job, 2), 1U);
  });
}

TEST_P(EngineOn, ContextsMakeOnlyTheConnectionsOfTheirWorkers) {
  for (const int workers : {1, 3}) {
    JobShape shape = apart(2);
    shape.workers = workers;
    FakeJob job(shape);
    on_pe_0(job, [&](Router& router) {
      std::array<Context, 36> contexts;
      for (Context& context : contexts) {
        router.open(context);
        router.atomic({context, 1}, kWord, Atomic::of(AtomicOp::kAdd, kOne), nullptr);
      }
    });
    EXPECT_EQ(word_of(job, 1), 36U);
    EXPECT_EQ(job.pe(1).counters.connections.get(), workers);
  }
}

TEST_P(EngineOn, ASmallTransferPassesALargeOneToTheSamePeer) {
  JobShape shape = apart(2);
  shape.tuning.fragment_bytes = shape.tuning.window_bytes = 2 * kKiB;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    std::vector<std::byte> large(900 * kKiB);
    std::array<std::byte, 8> small{};
    router.get(1, small.data(), kWord, small.size());
    job.network().set_health(0, Health::kCongested);
    std::array requests{Request(0), Request(0)};
    router.put(1, kData, large.data(), Section(large.size(), nullptr, 0), requests.data());
    router.get(1, small.data(), kWord, Section(small.size(), nullptr, 0), &requests[1]);
    ReadyList ready;
    for (Request& request : requests) request.set_callback({}, ready);
    job.network().set_health(0, Health::kWell);

    std::vector<Request*> newest_first;
    router.quiet();
    await([&] { return ready.move_to(newest_first), newest_first.size() == 2; });
    EXPECT_EQ(newest_first.back(), &requests[1]);
  });
}

// The get keeps its buffers while PE 1 is stopped, and the put returns only once it has had one.
TEST(Engine, ALargeTransferLeavesBounceBuffersForSmallOnes) {
  JobShape shape{.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_verbs()};
  shape.hardware.retry_one_in = UINT32_MAX;  // A retry would free a buffer.
  FakeJob job(shape);
  job.network().on_register([] { return false; });
  job.run([&](FakePe& self) {
    if (self.pe() != 0) return;
    std::vector<std::byte> large(100 * kKiB);
    const std::vector<std::byte> small(300);
    self.router().get(1, large.data(), kData, 1);
    job.network().set_health(1, Health::kStopped);
    self.router().get(1, large.data(), kData, large.size(), kAtQuiet);
    self.router().put(1, kWord, small.data(), small.size());
    EXPECT_EQ(job.network().counts().reads, 1U);
    job.network().set_health(1, Health::kWell);
    self.router().quiet();
  });
}

// Messages are executed in order, so PE 1 reads the last result as it was when its turn came.
TEST_P(EngineOn, APesOwnOperationDoesNotWaitForAllTheRepliesThatItOwes) {
  constexpr uint32_t kReplies = 250;
  JobShape shape = apart(2);
  shape.tuning.max_unfinished = kReplies;
  shape.tuning.pack_pool_bytes = 0;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    Router& target = job.pe(1).router();
    job.network().set_health(1, Health::kCongested);
    for (uint32_t* result = job.pe(0).at<uint32_t>(kData);
         result < job.pe(0).at<uint32_t>(kData) + kReplies; ++result) {
      router.atomic(1, kWord, Atomic::of(AtomicOp::kAdd, uint32_t{1}), result, kAtQuiet);
    }
    await([&] { return load_acquire(job.pe(1).at<uint32_t>(kWord)) == kReplies; });
    uint32_t last_result = 1;
    target.atomic(0, kData + (kReplies - 1) * sizeof last_result,
                  Atomic::of(AtomicOp::kFetch, uint32_t{0}), &last_result, kAtQuiet);
    job.network().set_health(1, Health::kWell);
    router.quiet();
    target.quiet();  // Any sooner, it would post the operation by itself.
    EXPECT_EQ(last_result, 0U);
    EXPECT_EQ(job.pe(0).at<uint32_t>(kData)[kReplies - 1], kReplies - 1);
  });
}

// Neither PE calls the library, so the service threads must take both workers over.
TEST_P(EngineOn, WhatIsLeftBehindAFenceArrivesWithNoFurtherCall) {
  FakeJob job(apart(2));
  on_pe_0(job, [&](Router& router) {
    std::vector<uint64_t> data(20'000);
    for (uint64_t round = 1; round <= 20; ++round) {
      std::iota(data.begin(), data.end(), round);
      router.put(1, kData, data.data(), data.size() * sizeof round, kAtQuiet);
      router.fence(router.default_context());
      round % 2 == 0 ? router.put_notify(1, kWord, round)
                     : router.atomic(1, kWord, Atomic::of(AtomicOp::kSet, round), nullptr);
      // A notification may wait until its target polls or sleeps.
      await(
          [&] { return (round % 2 == 0 && job.pe(1).router().poll()), word_of(job, 1) == round; });
      EXPECT_TRUE(std::equal(data.begin(), data.end(), job.pe(1).at<uint64_t>(kData)));
      router.quiet();
    }
  });
}

TEST_P(EngineOn, AtomicsOfAllPesOnOneWordLoseNothing) {
  constexpr uint64_t kEach = 40;
  JobShape shape = apart(4);
  shape.pes_per_node = 2;
  FakeJob job(shape);
  job.run([](FakePe& self) {
    for (uint64_t i = 0; i < kEach; ++i) {
      self.router().atomic(0, kWord, Atomic::of(AtomicOp::kAdd, kOne), nullptr);
      self.router().atomic(0, kData, Atomic::of(AtomicOp::kXor, kOne << (self.pe() * 16 + i % 16)),
                           nullptr);
    }
  });
  EXPECT_EQ(word_of(job, 0), 4 * kEach);
  EXPECT_EQ(*job.pe(0).at<uint64_t>(kData), 0x00ff00ff00ff00ffU);
}

TEST_P(EngineOn, ADeadPeerIsNamedThoughNothingIsSentToIt) {
  JobShape shape = apart(2);
  shape.tuning.heartbeat = 5ms;
  FakeJob job(shape);
  on_pe_0(job, [](Router& router) { router.put(1, kWord, &kOne, sizeof kOne); });
  std::future failure = job.pe(0).failure();
  job.network().set_health(1, Health::kDead);
  ASSERT_EQ(failure.wait_for(20s), std::future_status::ready);
  EXPECT_THAT(failure.get(), testing::HasSubstr("PE 1"));
}

TEST_P(EngineOn, APeerDropsAKeyWhenItsMemoryGoes) {
  FakeJob job(apart(2));
  const size_t regions = job.network().counts().live_regions;
  on_pe_0(job, [&](Router& router) {
    FakePe& owner = job.pe(1);
    for (int round = 0; round < 20; ++round) {
      uint64_t word = 0;
      const std::span buffer = std::as_writable_bytes(std::span(&word, 1));
      const Location where{Segment::kRegistered, owner.registry().reserve(buffer).value()};
      ASSERT_TRUE(owner.router().register_memory(where, buffer));
      owner.registry().add(where.offset, buffer);
      router.put(1, where, &kOne, sizeof kOne);
      router.quiet();
      EXPECT_EQ(word, 1U);
      EXPECT_EQ(job.network().counts().live_keys, GetParam()().capabilities.rdma ? 1U : 0U);

      owner.registry().remove(&word);
      owner.router().unregister_memory(where);
      await([&] {
        const FakeNetwork::Counts counts = job.network().counts();
        return counts.live_keys == 0 && counts.live_regions == regions;
      });
    }
  });
}

// The fake network aborts if a key is used once its region has gone.
TEST_P(EngineWithRdma, ARegionShrinksWhileAPeerGoesOnUsingWhatIsLeft) {
  FakeJob job(apart(2));
  const size_t regions = job.network().counts().live_regions;
  std::atomic<bool> is_over = false;
  job.run([&](FakePe& self) {
    Router& router = self.router();
    if (self.pe() == 1) {
      for (size_t end = 120 * kKiB; end > 8 * kKiB; end -= 4 * kKiB) {
        const size_t writes = job.network().counts().writes;
        await([&] { return job.network().counts().writes > writes + 2; });
        EXPECT_TRUE(router.shrink_region(kWord, std::array{Interval{0, end}}));
      }
      is_over = true;
      return;
    }
    for (uint64_t round = 1; !is_over; ++round) {
      const std::vector<uint64_t> block(round % 2 == 0 ? 1 : 100, round);
      std::vector<uint64_t> found(100);
      router.put(1, kData, block.data(), block.size() * sizeof round, kAtQuiet);
      router.get(1, found.data(), kWord, found.size() * sizeof round, kAtQuiet);
      router.quiet();
      EXPECT_EQ(word_of(job, 1, kData), round);
    }
  });
  EXPECT_EQ(job.network().counts().live_regions, regions);
  EXPECT_LE(job.network().counts().live_keys, 1U);
}

// The fence takes the flush of the put upon itself, on behalf of an operation that no quiet waits
// for.
TEST(Engine, AQuietWaitsForAPutThoughAFenceIsFlushingItAlready) {
  FakeJob job({.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_ucx_with_rdma()});
  job.run([&](FakePe& self) {
    if (self.pe() != 0) return;
    Router& router = self.router();
    const uint64_t zero = 0;
    router.put(1, kWord, &zero, sizeof zero);
    router.quiet();
    job.network().set_health(1, Health::kStopped);
    router.put(1, kWord, &kOne, sizeof kOne);
    router.fence(router.default_context());
    router.put_notify(1, kData, 1);
    const std::jthread waker([&] {
      std::this_thread::sleep_for(20ms);
      job.network().set_health(1, Health::kWell);
    });
    router.quiet();
    EXPECT_EQ(load_acquire(job.pe(1).at<uint64_t>(kWord)), 1U);
  });
}

// The flush wakes PE 1's service thread, and may have to wait there for a notification that it has
// passed, whose arrival would wake nobody.
TEST(Engine, AFlushThatPassesANotificationIsAnsweredThoughItsTargetNeverPolls) {
  constexpr uint64_t kRounds = 100;
  FakeJob job({.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_verbs()});
  job.run([&](FakePe& self) {
    for (uint64_t round = 1; self.pe() == 0 && round <= kRounds; ++round) {
      job.network().set_health(1, Health::kStopped);
      self.router().put_notify(1, kWord, round);
      Request flush(0);
      self.engine().flush_everything(flush);
      job.network().set_health(1, Health::kWell);
      await([&] { return self.router().poll(), flush.done(); });
    }
  });
  EXPECT_EQ(*job.pe(1).at<uint64_t>(kWord), kRounds);
}

// Another thread could keep the backlog from ever being empty.
TEST(Engine, APackDoesNotWaitForTheBacklogToEmpty) {
  FakeJob job({.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_ucx_over_tcp()});
  job.run([&](FakePe& self) {
    if (self.pe() != 0) return;
    job.network().set_health(0, Health::kCongested);
    self.router().put(1, kWord, &kOne, sizeof kOne, kAtQuiet);
    const std::array<uint64_t, 2> words{2, 3};
    self.router().put(1, kData, std::as_bytes(std::span(words)).data(), Strides{8, 2, 16, 8});
    job.network().set_health(0, Health::kWell);
  });
  EXPECT_EQ(job.pe(1).at<uint64_t>(kData)[2], 3U);
}

// Its target acknowledges nothing meanwhile.
TEST(Engine, ALargeWriteDoesNotWaitForThePacksThatPassIt) {
  JobShape shape{.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_ucx_with_rdma()};
  shape.tuning.fragment_bytes = shape.tuning.window_bytes = 512;
  FakeJob job(shape);
  job.run([&](FakePe& self) {
    if (self.pe() != 0) return;
    const std::vector<std::byte> large(100 * kKiB);
    self.router().put(1, kData, large.data(), 1);
    self.router().quiet();
    job.network().set_health(1, Health::kStopped);
    self.router().put(1, kData, large.data(), large.size(), kAtQuiet);
    self.router().put(1, kWord, large.data(), Strides{8, 2, 16, 8});
    await([&] { return job.network().counts().bytes_written == 1 + large.size(); });
    EXPECT_EQ(self.counters.packs.get(), 1U);
    job.network().set_health(1, Health::kWell);
    self.router().quiet();
  });
}

TEST(Engine, APutGoesOnWhileAnotherThreadRegistersItsBuffer) {
  FakeJob job({.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_verbs()});
  std::latch registering(1);
  std::latch put_is_over(1);
  job.network().on_register([&] {
    registering.count_down();
    put_is_over.wait();
    return true;
  });
  job.run([&](FakePe& self) {
    if (self.pe() != 0) return;
    const std::vector large(64 * kKiB, std::byte{7});
    const std::jthread other([&] { self.router().put(1, kData, large.data(), large.size()); });
    registering.wait();
    self.router().put(1, kWord, &kOne, sizeof kOne);
    self.router().quiet();
    EXPECT_EQ(*job.pe(1).at<uint64_t>(kWord), 1U);
    put_is_over.count_down();
  });
  EXPECT_EQ(job.pe(1).at<std::byte>(kData)[64 * kKiB - 1], std::byte{7});
}

TEST(Engine, AHaltWaitsForARegistrationAndLetsNoOtherStart) {
  FakeJob job({.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_verbs()});
  net::Engine& engine = job.pe(0).engine();
  const std::array<std::byte, 3 * kKiB> buffer{};
  std::latch registering(1);
  std::atomic<int> registered = 0;
  job.network().on_register([&] {
    if (registered == 0) registering.count_down();
    std::this_thread::sleep_for(20ms);
    return ++registered > 0;
  });
  std::optional<net::TemporaryRegion> region;
  {
    const std::jthread other([&] { region = engine.expose(buffer); });
    registering.wait();
    engine.halt();
    EXPECT_EQ(registered, 1);
  }
  const size_t regions = job.network().counts().live_regions;
  region = engine.expose(buffer);
  EXPECT_EQ(registered, 1);
  EXPECT_EQ(job.network().counts().live_regions, regions);
}

TEST(Engine, ABufferThatCannotBeRegisteredGoesThroughBounceBuffers) {
  FakeJob job({.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_verbs()});
  size_t refusals = 0;
  job.network().on_register([&] { return ++refusals == 0; });
  job.run([](FakePe& self) {
    if (self.pe() != 0) return;
    std::vector<uint64_t> data(8000);
    std::iota(data.begin(), data.end(), 1);
    std::vector<uint64_t> found(data.size());
    self.router().put(1, kData, data.data(), data.size() * sizeof data[0]);
    self.router().quiet();
    self.router().get(1, found.data(), kData, found.size() * sizeof found[0]);
    EXPECT_EQ(found, data);
  });
  EXPECT_EQ(refusals, 2U);
}

}  // namespace
}  // namespace pgas::test
