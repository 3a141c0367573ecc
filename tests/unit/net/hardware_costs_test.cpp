// What the engine asks of an adapter and of a launcher, counted: on hardware each of these is slow.
#include <gtest/gtest.h>

#include <latch>
#include <numeric>

#include "unit/net/on_hardware.hpp"

namespace pgas::test {
namespace {

using namespace std::chrono_literals;
using enum LocalCompletion;
using Health = FakeNetwork::Health;
using Counts = FakeNetwork::Counts;

// Its queues are deep, and it packs nothing that may go alone.
JobShape roomy(Hardware hardware, int pes = 2, int pes_per_node = 1) {
  hardware.retry_one_in = UINT32_MAX;
  hardware.queue_depth = 1000;
  JobShape shape{.pes = pes, .pes_per_node = pes_per_node, .hardware = hardware};
  shape.tuning.max_unfinished = 1000;
  shape.tuning.hold = {};
  return shape;
}

// It makes the connection, and fetches the key.
void warm_up(Router& router, int pe) {
  router.put(pe, kData, &kOne, sizeof kOne);
  router.quiet();
}

// The driver's flush is the round trip.
TEST(Costs, AFenceTakesARoundTripOnlyWhereWritesMayBeReordered) {
  for (const bool ordered : {true, false}) {
    FakeJob job(roomy(ordered ? Hardware::like_verbs() : Hardware::like_verbs_that_reorders()));
    on_pe_0(job, [&](Router& router) {
      warm_up(router, 1);
      const Counts before = job.network().counts();
      for (int put = 0; put < 3; ++put) router.put(1, kData, &kOne, sizeof kOne, kAtQuiet);
      for (int fence = 0; fence < 3; ++fence) router.fence(router.default_context());
      router.put(1, kWord, &kOne, sizeof kOne, kAtQuiet);
      await([&] { return word_of(job, 1) == 1; });
      const Counts after = job.network().counts();
      EXPECT_EQ(after.flushes - before.flushes, ordered ? 0U : 1U);
      EXPECT_EQ(after.messages, before.messages);
    });
  }
}

TEST(Costs, ASmallPutWithSignalIsOneMessageInBothModes) {
  for (const Hardware& hardware : {Hardware::like_verbs(), Hardware::like_verbs_that_reorders()}) {
    FakeJob job(roomy(hardware));
    on_pe_0(job, [&](Router& router) {
      warm_up(router, 1);
      const Counts before = job.network().counts();
      job.network().set_health(1, Health::kCongested);  // It cannot answer.
      router.put_signal(1, kData + 8, bytes_of(kOne), kOnReturn, kWord,
                        Atomic::of(AtomicOp::kSet, kOne));
      await([&] { return word_of(job, 1) == 1; });
      const Counts after = job.network().counts();
      EXPECT_EQ(after.messages - before.messages, 1U);
      EXPECT_EQ(after.flushes + after.writes, before.flushes + before.writes);
      job.network().set_health(1, Health::kWell);
    });
  }
}

TEST(Costs, AFenceOnAReorderingFabricDelaysNeitherItsCallerNorOtherFlows) {
  FakeJob job(roomy(Hardware::like_verbs_that_reorders(), 3));
  on_pe_0(job, [&](Router& router) {
    Context other;
    router.open(other);
    warm_up(router, 1);
    warm_up(router, 2);
    job.network().set_health(1, Health::kStopped);
    const size_t before = job.network().counts().bytes_written;
    router.put(1, kData, &kOne, sizeof kOne, kAtQuiet);
    router.fence(router.default_context());
    router.put(1, kWord, &kOne, sizeof kOne, kAtQuiet);
    router.put({other, 1}, kData, &kOne, 1, kAtQuiet);
    router.put(2, kWord, &kOne, sizeof kOne, kAtQuiet);
    await([&] { return word_of(job, 2) == 1; });
    EXPECT_EQ(job.network().counts().bytes_written - before, 8U + 1U + 8U);
    job.network().set_health(1, Health::kWell);
  });
  EXPECT_EQ(word_of(job, 1), 1U);
}

TEST(Costs, BlockingPutsAfterAFenceReturnThoughTheirTargetIsStopped) {
  FakeJob job(roomy(Hardware::like_verbs_that_reorders()));
  on_pe_0(job, [&](Router& router) {
    warm_up(router, 1);
    job.network().set_health(1, Health::kStopped);
    std::vector<uint64_t> block(100);
    router.put(1, kData, &kOne, sizeof kOne);
    for (uint64_t round = 1; round <= 3; ++round) {
      router.fence(router.default_context());
      std::ranges::fill(block, round);
      router.put(1, kData, block.data(), block.size() * sizeof round);
    }
    std::ranges::fill(block, 0);
    job.network().set_health(1, Health::kWell);
  });
  EXPECT_EQ(std::ranges::count(std::span(job.pe(1).at<uint64_t>(kData), 100), 3U), 100);
}

TEST(Costs, PutsTakeTheFastPathBetweenFencesOnAReorderingFabric) {
  FakeJob job(roomy(Hardware::like_verbs_that_reorders()));
  on_pe_0(job, [&](Router& router) {
    net::FlowSet& flows = *router.default_context().flows;
    warm_up(router, 1);
    const net::Flow& flow = *flows.cached(1);
    EXPECT_GT(flow.clear_bytes, 0U);
    router.fence(router.default_context());
    EXPECT_EQ(flow.clear_bytes, 0U);
    warm_up(router, 1);
    EXPECT_GT(flow.clear_bytes, 0U);
  });
}

// The guess of what the signal holds is wrong each time, and no tick would come for a minute.
TEST(Costs, ASignalThatTheAdapterMustRetryDoesNotWaitForItsSender) {
  FakeJob job(roomy(Hardware::like_verbs_with_nic_atomics()));
  on_pe_0(job, [&](Router& router) {
    for (uint64_t round = 1; round <= 50; ++round) {
      router.put_signal(1, kWord, {}, kOnReturn, kWord, Atomic::of(AtomicOp::kSet, round));
      await([&] { return word_of(job, 1) == round; });
      router.quiet();
      apply(AtomicOp::kSet, job.pe(1).at<std::byte>(kWord), uint64_t{0});
    }
  });
}

TEST(Costs, AReplyInterruptsNobody) {
  FakeJob job(roomy(Hardware::like_verbs()));
  on_pe_0(job, [](Router& router) {
    for (int round = 0; round < 20; ++round) router.fetching(1, kWord, AtomicOp::kAdd, 1U);
  });
  EXPECT_EQ(job.network().counts().messages, 40U);
  EXPECT_EQ(job.network().counts().urgent_messages, 20U);
}

TEST(Costs, PutsReturnToRdmaAfterAFenceThoughTheProgramNeverWaits) {
  FakeJob job(roomy(Hardware::like_verbs()));
  on_pe_0(job, [&](Router& router) {
    warm_up(router, 1);
    std::this_thread::sleep_for(50ms);  // The service thread stops ticking.
    const Counts before = job.network().counts();
    router.atomic(1, kWord, Atomic::of(AtomicOp::kAdd, kOne), nullptr);
    router.fence(router.default_context());
    router.put(1, kData, &kOne, sizeof kOne, kAtQuiet);
    await([&] { return job.network().counts().messages >= before.messages + 3; });  // One replies.
    for (int put = 0; put < 2; ++put) router.put(1, kData, &kOne, sizeof kOne, kAtQuiet);
    EXPECT_GT(job.network().counts().bytes_written, before.bytes_written);
  });
}

TEST(Costs, SmallGetsAreNotBoundByTheLargeBounceBuffers) {
  JobShape shape = roomy(Hardware::like_verbs());
  shape.tuning.small_bounce_buffers = net::Tuning().small_bounce_buffers;
  shape.tuning.pack_pool_bytes = 0;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    warm_up(router, 1);
    job.network().set_health(1, Health::kStopped);
    std::vector<uint64_t> found(500);
    for (uint64_t& word : found) router.get(1, &word, kData, sizeof word, kAtQuiet);
    EXPECT_EQ(job.network().counts().most_posted, found.size());
    job.network().set_health(1, Health::kWell);
    router.quiet();
    EXPECT_EQ(found, std::vector(found.size(), kOne));
  });
}

TEST(Costs, ASmallPrivateBufferIsReadWithNoRegistration) {
  JobShape shape = roomy(Hardware::like_verbs());
  shape.tuning.expose_from = net::Tuning().expose_from;
  FakeJob job(shape);
  const size_t before = job.network().counts().registrations;
  on_pe_0(job, [&](Router& router) {
    std::vector<uint64_t> offered(384);
    std::iota(offered.begin(), offered.end(), 1);
    const auto exposure = job.pe(1).router().expose(std::as_bytes(std::span(offered)));
    std::vector<uint64_t> found(offered.size());
    Request read(0);
    const net::RemoteAddress source{reinterpret_cast<uintptr_t>(offered.data()),
                                    exposure.value().key};
    ASSERT_TRUE(router.try_get(1, std::as_writable_bytes(std::span(found)), source, read));
    router.waiter().poll_until([&] { return read.done(); });
    EXPECT_EQ(found, offered);
  });
  EXPECT_EQ(job.network().counts().registrations, before);
}

// Each visit of a stalled flow tries a post, which the congested adapter refuses.
TEST(Costs, AnOperationDoesNotVisitEveryStalledFlow) {
  constexpr size_t kFlows = 2000;
  FakeJob job(roomy(Hardware::like_verbs()));
  on_pe_0(job, [&](Router& router) {
    warm_up(router, 1);
    std::deque<Context> contexts(kFlows);
    for (Context& context : contexts) router.open(context);
    job.network().set_health(0, Health::kCongested);
    const size_t before = FakeNetwork::retries_of_this_thread;
    for (Context& context : contexts) router.put({context, 1}, kData, &kOne, sizeof kOne, kAtQuiet);
    EXPECT_LE(FakeNetwork::retries_of_this_thread - before, 20 * kFlows);
    job.network().set_health(0, Health::kWell);
  });
}

TEST(Costs, LivenessTakesOneProbeForEachHost) {
  constexpr auto kHeartbeat = 20ms;
  JobShape shape = roomy(Hardware::like_ucx_with_rdma(), 12, 6);
  shape.tuning.heartbeat = kHeartbeat;
  shape.workers = 2;
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    Context other;
    router.open(other);
    for (int pe = 6; pe < 12; ++pe) {
      warm_up(router, pe);
      router.put({other, pe}, kData, &kOne, sizeof kOne);
    }
  });
  const auto start = std::chrono::steady_clock::now();
  const size_t before = job.network().counts().probes;
  await([&] { return job.network().counts().probes >= before + 50; });
  // PE 0 and its six peers each probe one host. A slow machine only makes for fewer probes.
  const size_t probes = job.network().counts().probes - before;
  EXPECT_LE(probes, 7U * ((std::chrono::steady_clock::now() - start) / kHeartbeat + 2));
}

TEST(Costs, ASlowLookupHoldsUpNoTraffic) {
  std::latch is_served(1);
  std::atomic<bool> is_looking = false;
  JobShape shape = roomy(Hardware::like_ucx_over_tcp(), 3);
  shape.address_of = [&](int pe) {
    if (pe == 2) is_looking = true, is_served.wait();
    return net::Address();
  };
  FakeJob job(shape);
  on_pe_0(job, [&](Router& router) {
    warm_up(router, 1);
    router.put(2, kWord, &kOne, sizeof kOne, kAtQuiet);
    await([&] { return is_looking.load(); });
    // Only the service thread of PE 0 can answer.
    EXPECT_EQ(job.pe(1).router().fetching(0, kWord, AtomicOp::kAdd, kOne), 0U);
    is_served.count_down();
  });
  EXPECT_EQ(word_of(job, 2), 1U);
}

}  // namespace
}  // namespace pgas::test
