// What is packed and what is not, when a pack leaves, and what it may wait for.
#include <numeric>

#include "unit/net/on_hardware.hpp"

namespace pgas::test {
namespace {

using namespace std::chrono_literals;
using enum LocalCompletion;
using Health = FakeNetwork::Health;

constexpr Atomic kIncrement = Atomic::of(AtomicOp::kAdd, kOne);
constexpr auto kForEver = std::chrono::hours(1);

class PackingOn : public OnHardware {
 protected:
  // With no pressure from the network, counts of posts depend on the engine alone.
  static JobShape roomy(int pes) {
    JobShape shape = apart(pes);
    shape.hardware.queue_depth = shape.hardware.limits.max_posted = 1024;
    shape.hardware.retry_one_in = UINT32_MAX;
    shape.tuning.max_unfinished = shape.tuning.bounce_buffers = 256;
    return shape;
  }

  // Makes the connection, and fetches the key.
  static void warm_up(Router& router, int pe) {
    uint64_t word = 0;
    router.get(pe, &word, kWord, sizeof word);
  }

  // Puts 1, 2, 3 and so on to words of their own, until some are packed. Returns how many it put.
  static uint64_t put_until_packed(FakePe& self, int pe) {
    uint64_t puts = 0;
    for (const uint64_t before = self.counters.packs.get(); self.counters.packs.get() == before;) {
      // Two puts to one word need a fence between them.
      if (++puts % 1024 == 0) self.router().fence(self.router().default_context());
      self.router().put(pe, kData + puts % 1024 * sizeof puts, &puts, sizeof puts);
    }
    return puts;
  }
};
INSTANTIATE_TEST_SUITE_P(Hardware, PackingOn, real_hardware());

TEST_P(PackingOn, ABurstIsPackedWithNoSessionAndArrivesWithNoFurtherCall) {
  FakeJob job(roomy(2));
  on_pe_0(job, [&](Router& router) {
    warm_up(router, 1);
    for (uint64_t round = 1; round <= 20; ++round) {
      put_until_packed(job.pe(0), 1);
      router.fence(router.default_context());
      router.atomic(1, kWord, kIncrement, nullptr);
      await([&] { return word_of(job, 1) == round; });
    }
  });
}

TEST_P(PackingOn, UpdatesOfASessionArriveWithNoFurtherCall) {
  FakeJob job(roomy(2));
  on_pe_0(job, [&](Router& router) {
    Router::begin_session(router.default_context());
    for (uint64_t round = 1; round <= 10; ++round) {
      router.atomic(1, kWord, kIncrement, nullptr);
      await([&] { return word_of(job, 1) == round; });
    }
  });
}

// Nothing else would send what is held.
TEST_P(PackingOn, AWaitSendsWhatIsHeldOnAnyWorkerAndWhatFollowsItLeavesAtOnce) {
  JobShape shape = roomy(2);
  shape.workers = 2;
  shape.tuning.hold = shape.tuning.hold_in_session = kForEver;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    Context other;
    router.open(other);
    Router::begin_session(other);
    router.atomic({other, 1}, kWord, kIncrement, nullptr);
    router.waiter().until([&] { return word_of(job, 1) == 1; });

    put_until_packed(job.pe(0), 1);
    router.waiter().until([] { return true; });
    router.atomic(1, kWord, kIncrement, nullptr);
    await([&] { return word_of(job, 1) == 2; });
  });
}

TEST_P(PackingOn, AThreadThatOnlyWaitsLeavesAnothersPackAlone) {
  JobShape shape = roomy(2);
  shape.tuning.hold_in_session = kForEver;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    Router::begin_session(router.default_context());
    router.put(1, kWord, &kOne, sizeof kOne);
    std::jthread([&] { router.waiter().until([] { return true; }); }).join();
    EXPECT_EQ(job.pe(0).counters.packs.get(), 0U);
    Router::end_session(router.default_context());
    EXPECT_EQ(job.pe(0).counters.packs.get(), 1U);
  });
}

TEST_P(PackingOn, ThousandsOfUpdatesTakeFewPosts) {
  constexpr uint64_t kUpdates = 2000;
  JobShape shape = roomy(2);
  shape.tuning.hold_in_session = kForEver;
  shape.tuning.max_unfinished = shape.tuning.bounce_buffers = kUpdates;
  shape.hardware.capabilities.ordered_writes = false;  // Keeping order would slow the fake.
  shape.hardware.queue_depth = shape.hardware.limits.max_posted = 2 * kUpdates;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    warm_up(router, 1);
    // So all of them are in flight at once.
    job.network().set_health(1, Health::kStopped);
    const size_t before = job.network().counts().doorbells;
    Router::begin_session(router.default_context());
    for (uint64_t i = 0; i < kUpdates; ++i) router.atomic(1, kWord, kIncrement, nullptr);
    Router::end_session(router.default_context());
    EXPECT_LT(job.network().counts().doorbells - before, kUpdates / 10);
    job.network().set_health(1, Health::kWell);
  });
  EXPECT_EQ(word_of(job, 1), kUpdates);
  EXPECT_EQ(job.network().counts().atomics, shape.hardware.atomics ? kUpdates : 0);
}

TEST_P(PackingOn, AStoppedPeerHoldsOnlyItsShareOfThePool) {
  JobShape shape = roomy(3);
  shape.tuning.pack_pool_bytes = 12 * kKiB;
  shape.tuning.pack_bytes_per_peer = kKiB;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    Context& context = router.default_context();
    warm_up(router, 1);
    job.network().set_health(0, Health::kCongested);
    Router::begin_session(context);
    size_t accepted = 0;
    const net::PutRecord record{kWord, bytes_of(kOne)};
    while (context.flows->worker.pack(*context.flows, 1, record, {}) == net::Packing::kPacked)
      ++accepted;
    EXPECT_GT(accepted, 0U);
    EXPECT_LE(accepted * record.room().bytes, kKiB);
    EXPECT_EQ(context.flows->worker.pack(*context.flows, 2, record, {}), net::Packing::kPacked);
    job.network().set_health(0, Health::kWell);
  });
}

TEST_P(PackingOn, WithAnEmptyPoolEverythingGoesAlone) {
  JobShape shape = roomy(2);
  shape.tuning.pack_pool_bytes = 0;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    const std::array<uint64_t, 2> words{2, 3};
    Router::begin_session(router.default_context());
    router.put(1, kData, std::as_bytes(std::span(words)).data(), Strides{8, 2, 16, 8});
    router.put_signal(1, kData + 8, bytes_of(kOne), kOnReturn, kWord, kIncrement);
    await([&] { return word_of(job, 1) == 1; });
    EXPECT_EQ(word_of(job, 1, kData + 8), 1U);
  });
  EXPECT_EQ(word_of(job, 1, kData + 16), 3U);
  EXPECT_EQ(job.pe(0).counters.packs.get(), 0U);
}

TEST_P(PackingOn, AStridedGetIsOneRecordAndOneReply) {
  FakeJob job(roomy(2));
  std::iota(job.pe(1).at<uint64_t>(kData), job.pe(1).at<uint64_t>(kData) + 60, 0);
  on_pe_0(job, [&](Router& router) {
    std::array<uint64_t, 20> found{};
    router.get(1, std::as_writable_bytes(std::span(found)).data(), kData,
               Strides{8, found.size(), 8, 24});
    for (size_t i = 0; i < found.size(); ++i) EXPECT_EQ(found[i], 3 * i);
  });
  EXPECT_EQ(job.pe(0).counters.packed_records.get(), 1U);
  EXPECT_EQ(job.network().counts().messages, 2U);
}

// With the target stopped, a call that needed an answer would never return.
TEST_P(PackingOn, SignalsAreNeitherARoundTripNorAFence) {
  FakeJob job(roomy(2));
  on_pe_0(job, [&](Router& router) {
    const std::vector large(3000, std::byte{7});
    warm_up(router, 1);
    job.network().set_health(1, Health::kStopped);
    const size_t before = job.network().counts().doorbells;
    for (int i = 0; i < 2; ++i)
      router.put_signal(1, kData, bytes_of(kOne), kAtQuiet, kWord, kIncrement);
    // Where it is no single record, it is a write and an atomic.
    EXPECT_EQ(job.network().counts().doorbells - before, GetParam()().atomics ? 4U : 2U);
    router.put_signal(1, kData + 8, large, kAtQuiet, kWord, kIncrement);
    EXPECT_EQ(router.default_context().flows->epoch, 0U);
    job.network().set_health(1, Health::kWell);
    await([&] { return word_of(job, 1) == 3; });
    EXPECT_TRUE(
        std::ranges::equal(large, std::span(job.pe(1).at<std::byte>(kData + 8), large.size())));
    router.quiet();
  });
}

TEST_P(PackingOn, ASignalWakesItsSleepingTarget) {
  JobShape shape = roomy(4);
  shape.pes_per_node = 2;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    for (const int pe : {1, 2}) {
      const Waiter& waiter = job.pe(pe).router().waiter();
      // Once the connection and the key are there, no other message comes by.
      router.put_signal(pe, kData, bytes_of(kOne), kOnReturn, kWord, kIncrement);
      router.quiet(FlushScope::everything());
      std::this_thread::sleep_for(20ms);
      const std::jthread sleeper([&] {
        for (auto ticket = waiter.arm(); word_of(job, pe) != 2; ticket = waiter.arm()) {
          waiter.wake_word().sleep(ticket, kForEver);
        }
      });
      std::this_thread::sleep_for(20ms);
      router.put_signal(pe, kData, bytes_of(kOne), kOnReturn, kWord, kIncrement);
    }
  });
}

TEST(Packing, LoneAndLargeTransfersStayRdma) {
  FakeJob job({.pes = 2, .pes_per_node = 1, .hardware = Hardware::like_verbs()});
  on_pe_0(job, [&](Router& router) {
    std::vector<uint64_t> words(500);
    router.get(1, words.data(), kData, 8);
    const size_t messages = job.network().counts().messages;
    for (int round = 0; round < 50; ++round) {
      router.put(1, kWord, &kOne, sizeof kOne);
      router.get(1, words.data(), kData, 8, kAtQuiet);
      router.quiet();
    }
    for (int round = 0; round < 50; ++round) router.put(1, kData, words.data(), 8 * words.size());
    router.quiet();
    EXPECT_EQ(job.network().counts().messages, messages);
  });
}

// PE 0's gateway to the node of PEs 2 and 3 is PE 2.
class Routing : public PackingOn {
 protected:
  static JobShape two_nodes() {
    JobShape shape = roomy(4);
    shape.pes_per_node = 2;
    shape.tuning.route_from = 0;
    shape.tuning.hold_in_session = kForEver;
    return shape;
  }

  static void start_routing(Router& router) {
    Router::begin_session(router.default_context());
    router.put(2, kData, &kOne, sizeof kOne);
  }

  // Has `pe` go on after a while, so that what does not wait for it is over first.
  static std::jthread stop_for_a_while(FakeJob& job, int pe) {
    job.network().set_health(pe, Health::kStopped);
    return std::jthread([&job, pe] {
      std::this_thread::sleep_for(20ms);
      job.network().set_health(pe, Health::kWell);
    });
  }
};
INSTANTIATE_TEST_SUITE_P(Hardware, Routing, real_hardware());

TEST_P(Routing, AQuietForTheFinalTargetWaitsForItsGateway) {
  FakeJob job(two_nodes());
  on_pe_0(job, [&](Router& router) {
    const std::jthread waker = stop_for_a_while(job, 2);
    start_routing(router);
    router.put(3, kWord, &kOne, sizeof kOne);
    router.quiet({&router.default_context(), std::array{3}});
    EXPECT_EQ(word_of(job, 3), 1U);
  });
  EXPECT_EQ(job.pe(3).counters.connections.get(), 0U);
}

TEST_P(Routing, AFenceHoldsFromEitherRouteToTheOther) {
  for (const bool routed_first : {true, false}) {
    FakeJob job(two_nodes());
    on_pe_0(job, [&](Router& router) {
      const std::vector<uint64_t> direct(100, 2);  // Too long to be packed.
      const auto put = [&](bool routed) {
        if (routed) start_routing(router);
        router.put(3, kWord, routed ? &kOne : direct.data(), routed ? 8 : 8 * direct.size(),
                   kAtQuiet);
      };
      const std::jthread waker = stop_for_a_while(job, routed_first ? 2 : 3);
      put(routed_first);
      router.fence(router.default_context());
      put(!routed_first);
      router.quiet();
    });
    EXPECT_EQ(word_of(job, 3), routed_first ? 2U : 1U);
  }
}

}  // namespace
}  // namespace pgas::test
