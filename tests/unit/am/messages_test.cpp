// Corners of messaging that random traffic would not reach, or could not tell from a slow success.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <thread>

#include "core/error.hpp"
#include "unit/am/messaging_job.hpp"

namespace pgas::test {
namespace {

using BlockingMode = am::Messenger::BlockingMode;

// A job with one channel, whose handler notes the numbers that PE 0 is sent.
struct Scene {
  explicit Scene(const JobShape& shape, unsigned flags = 0) : job(shape), channels(shape.pes) {
    job.run([&](MessagingPe& self) {
      channels[self.pe()] = &self.open(flags);
      int id = 0;
      self.messenger.add_handler(*channels[self.pe()], {note, nullptr, this}, id);
    });
  }

  static void note(const pgas_message* message, void* scene) {
    static_cast<Scene*>(scene)->received.push_back(*static_cast<const int*>(message->header));
  }

  am::Messenger& messenger(int pe) { return job.pe(pe).messenger; }
  am::SendDescriptor message(const int& number, am::Bytes payload = {}) const {
    return {am::Kind::kActive, channels[0]->number, 0, std::as_bytes(std::span(&number, 1)),
            payload};
  }
  pgas_status send(int from, int number, BlockingMode blocking = BlockingMode::kCopy) {
    return messenger(from).send(*channels[from], 0, message(number), blocking);
  }
  void dispatch(int pe, int times) {
    for (; times > 0; --times) job.pe(pe).waiter().dispatch();
  }

  MessagingJob job;
  std::vector<am::Channel*> channels;
  std::vector<int> received;
};

std::vector<int> numbers(int first, int count) {
  std::vector<int> result(count);
  std::iota(result.begin(), result.end(), first);
  return result;
}

// Looking at mailboxes in turn would find them too, but only one in a poll.
TEST(Doorbells, OnePollFindsEverySenderAfterAnOverflow) {
  Scene scene({.pes = 8, .pes_per_node = 8});
  for (int round = 1; round <= 3; ++round) {
    for (int pe = 1; pe < 8; ++pe) scene.send(pe, pe);
    scene.dispatch(0, 1);

    std::ranges::sort(scene.received);
    EXPECT_EQ(std::exchange(scene.received, {}), numbers(1, 7));
    EXPECT_EQ(scene.job.pe(0).counters.overflow_scans.get(), round);
    scene.dispatch(0, 1000);  // The mailboxes become quiet again.
  }
}

// A network rings for credits too, so a ring need not come with a record.
TEST(Doorbells, AnOverflowedRingWithNoRecordDoesNotSilenceItsSender) {
  Scene scene({.pes = 8, .pes_per_node = 8});
  MessagingPe& receiver = scene.job.pe(0);
  const am::Doorbells doorbells({receiver.fake.router(), scene.job.plan(), receiver.counters}, 0);
  for (int number = 0; number < 8; ++number) {
    scene.send(1, number);
    scene.dispatch(0, 1);
    ASSERT_EQ(scene.received, numbers(0, number + 1));

    for (int polls = 0; polls < 1000 && doorbells.is_marked(1); ++polls) scene.dispatch(0, 1);
    doorbells.set_mark(2, am::Doorbells::kQuiet);
    doorbells.ring(2);
    doorbells.ring(1);
    scene.dispatch(0, 40);
  }
  EXPECT_EQ(receiver.counters.overflow_scans.get(), 8U);
}

TEST(FullQueue, ASendIsAcceptedOrRefusedButNeverBoth) {
  constexpr int kQueued = 50;
  constexpr int kMessages = 1000;
  // The sender leads no node, so no collective has used its ring.
  Scene scene({.pes = 4, .pes_per_node = 2, .hardware = Hardware::like_verbs()});
  const size_t refusals_before = scene.job.network().counts().retries;

  int next = 0;
  while (next < kMessages && scene.send(3, next, BlockingMode::kRefuse) == PGAS_OK) ++next;
  ASSERT_EQ(next * scene.message(next).size(), scene.job.plan().ring_bytes);
  for (int i = 0; i < kQueued; ++i) ASSERT_EQ(scene.send(3, next++), PGAS_OK);
  EXPECT_EQ(scene.job.total(&Counters::credit_waits), 1U + kQueued);

  scene.job.run([&](MessagingPe& self) {
    while (self.pe() == 3 && next < kMessages) {
      if (scene.send(3, next, BlockingMode::kRefuse) == PGAS_OK) ++next;
    }
    self.messenger.close(*scene.channels[self.pe()]);
  });
  EXPECT_EQ(scene.received, numbers(0, kMessages));
  EXPECT_EQ(scene.job.total(&Counters::sent), kMessages);
  EXPECT_GT(scene.job.network().counts().retries, refusals_before);
}

TEST(Batch, LeavesWhenItsSenderTestsThoughAnotherThreadIsInTheLibrary) {
  Scene scene({.pes = 2, .pes_per_node = 2, .threaded = true}, PGAS_CHANNEL_BATCH);
  am::Messenger& sender = scene.messenger(1);
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      Request request(1);
      sender.start_receive(*scene.channels[1], {0, 0, 0}, {}, request);
      sender.cancel(request);
    }
  });
  for (int number = 0; number < 50'000; ++number) {
    scene.send(1, number);
    scene.dispatch(1, 1);
    scene.dispatch(0, 1);
    ASSERT_EQ(scene.received.size(), number + 1);
  }
}

TEST(Finalize, RunsExplicitHandlersForAPeThatIsStillWaitingForThem) {
  Scene scene({.pes = 2, .pes_per_node = 2}, PGAS_CHANNEL_EXPLICIT);
  scene.job.run([&](MessagingPe& self) {
    if (self.pe() == 1) {
      const std::vector<std::byte> large(kKiB);
      Request request(1);
      self.messenger.start_send(*scene.channels[1], 0, scene.message(7, large), request);
      self.waiter().until([&] { return request.done(); });
    }
    am::Messenger::close_all(&self.messenger, self.fake.world());
  });
  EXPECT_EQ(scene.received, numbers(7, 1));
  EXPECT_EQ(scene.job.total(&Counters::fins_sent), 1U);
}

TEST(Eager, ALargeJobHasTheLimitOfASmallOne) {
  Settings settings = cramped_settings();
  settings.mailbox_bytes.reset();
  settings.eager_limit = 16 * kKiB;
  for (const int pes : {2, 512, 100'000}) {
    LibrarySegment segment;
    EXPECT_EQ(am::Layout(settings, pes, segment).eager_limit, 16 * kKiB);
  }
}

TEST(Rendezvous, AStoppedSenderHoldsUpNoOther) {
  Scene scene({.pes = 3, .pes_per_node = 1, .hardware = Hardware::like_ucx_over_tcp()});
  const std::vector<std::byte> large(20 * kKiB);
  const std::array numbers{0, 1, 2};
  scene.job.run([&](MessagingPe& self) {
    if (self.pe() != 0) return;
    const auto send = [&](int from) {
      scene.messenger(from).send(*scene.channels[from], 0, scene.message(numbers[from], large),
                                 BlockingMode::kCopy);
    };
    scene.job.network().set_health(1, FakeNetwork::Health::kStopped);
    send(1);
    self.waiter().until([&] { return self.counters.rendezvous_reads.get() > 0; });
    send(2);
    self.waiter().until([&] { return !scene.received.empty(); });
    scene.job.network().set_health(1, FakeNetwork::Health::kWell);
    self.waiter().until([&] { return scene.received.size() == 2; });
  });
  EXPECT_EQ(scene.received, (std::vector{2, 1}));
}

// The sender's ring is four times too small, and the sender is now quick, now away for a while.
TEST(Rendezvous, APayloadIsIntactHoweverMuchItsSenderHelps) {
  JobShape shape{.pes = 2, .pes_per_node = 2, .oversubscribed = false};
  shape.settings.fragment_bytes = 100'001;
  Scene scene(shape);
  class Naps final : public ProgressSource {
    bool poll() override {
      if (random_() % 64 == 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
      return false;
    }
    std::minstd_rand random_;
  } naps;
  scene.job.pe(1).waiter().add(naps);
  scene.job.run([&](MessagingPe& self) {
    for (uint32_t round = 0; round < 20; ++round) {
      std::vector<uint32_t> sent(kMiB / sizeof round + round);
      std::iota(sent.begin(), sent.end(), round << 20);
      am::Channel& channel = *scene.channels[self.pe()];
      if (self.pe() == 1) {
        self.messenger.send(
            channel, 0,
            {am::Kind::kTagged, channel.number, round, {}, std::as_bytes(std::span(sent))},
            BlockingMode::kWait);
        continue;
      }
      std::vector<uint32_t> found(sent.size());
      Request request(1);
      self.messenger.start_receive(channel, {1, round, 0}, std::as_writable_bytes(std::span(found)),
                                   request);
      self.waiter().until([&] { return request.done(); });
      EXPECT_TRUE(found == sent) << round;
    }
  });
}

TEST(Close, AMessageForAClosedChannelIsReported) {
  Scene scene({.pes = 2, .pes_per_node = 2});
  const int number = 0;
  am::SendDescriptor stray = scene.message(number);
  ++stray.channel;
  scene.messenger(1).send(*scene.channels[1], 0, stray, BlockingMode::kCopy);
  EXPECT_THROW(scene.dispatch(0, 1), Error);
}

}  // namespace
}  // namespace pgas::test
