// Senders that outrun their receiver. CMakeLists.txt gives each suite its job size and settings.
#include <cstring>

#include "messages/messaging.h"
#include "messages/pages.h"
#include "messages/waiting_calls.h"

namespace pgas::test {
namespace {

TEST(ManyToOne, EveryMessageArrivesOnceAndInOrderThoughTheDoorbellsOverflow) {
  constexpr int kPastTheCredits = 150;
  const int each = kPastTheCredits + sized(850);
  Channel channel;
  Stream stream(channel);
  const Symmetric<int> stalled_senders(Memory::kHeap);
  const Computation computation;
  if (shmem_my_pe() == 0) {
    computation.run();
  } else {
    computation.await_start(0);
    std::vector<pgas_request> requests;
    while (stream.sent_to(0) < kPastTheCredits) requests.push_back(stream.send_nb(0, 16));
    EXPECT_GT(counter("am.credit_waits"), 0U);
    if (shmem_int_atomic_fetch_inc(stalled_senders.data(), 1) == last_pe() - 1) computation.end(0);
    while (stream.sent_to(0) < each) stream.send(0, stream.sent_to(0) % 100);
    wait_all(requests);
  }
  channel.barrier();

  if (shmem_my_pe() != 0) return;
  for (int pe = 1; pe <= last_pe(); ++pe) EXPECT_EQ(stream.received_from(pe), each);
  EXPECT_GT(counter("am.overflow_scans"), 0U);
}

TEST(BusyReceiver, Takes78MessagesFromAStrangerWithNoCallByEitherSide) {
  constexpr int kReceiver = 0;
  constexpr int kSender = 1;
  constexpr size_t kMessages = 78;
  constexpr size_t kBytes = 16;
  size_t handled = 0;
  Channel channel;
  const int id = channel.add([&](const pgas_message& message) {
    EXPECT_EQ(message.bytes, kBytes);
    EXPECT_TRUE(has_pattern(message.payload, kBytes, handled++));
  });
  const Computation computation;
  EXPECT_EQ(counter("am.peers"), 0U);

  if (shmem_my_pe() == kReceiver) {
    computation.run();
    EXPECT_EQ(handled, 0U);
    channel.progress_until([&] { return handled == kMessages; });
    computation.end(kSender);
  } else if (shmem_my_pe() == kSender) {
    computation.await_start(kReceiver);
    for (size_t i = 0; i < kMessages; ++i) {
      EXPECT_OK(pgas_am_send(channel, kReceiver, id, nullptr, 0, pattern(i), kBytes));
    }
    computation.run();
    EXPECT_EQ(counter("am.credit_waits"), 0U);
  } else {
    computation.await_start(kSender);
    computation.end(kReceiver);
  }
  channel.barrier();
  EXPECT_EQ(counter("am.handled"), shmem_my_pe() == kReceiver ? kMessages : 0);
  EXPECT_EQ(counter("am.peers"), shmem_my_pe() <= kSender ? 1U : 0U);
}

TEST(BusyReceiver, ResumesASenderThatIsOutOfCreditsByEnteringAnyWaitingCall) {
  constexpr int kMessages = 600;
  constexpr size_t kBytes = 500;
  for_each_waiting_call([&](const WaitingCall& call) {
    Channel channel;
    Stream stream(channel);
    const Computation computation;
    const Rise credit_waits("am.credit_waits");
    // Only a send that has to wait runs handlers. It may be waiting for a busy network instead of
    // for credits, and then this looks again later.
    const int when_stuck = channel.add([&](const pgas_message& message) {
      if (credit_waits() == 0) return channel.send(last_pe(), message.id);
      EXPECT_EQ(credit_waits(), 1U);
      EXPECT_LT(stream.sent_to(0), kMessages);
      computation.end(0);
    });
    if (shmem_my_pe() == 0) {
      computation.run();
      call.wait();
    } else if (shmem_my_pe() == last_pe()) {
      computation.await_start(0);
      channel.send(last_pe(), when_stuck);
      while (stream.sent_to(0) < kMessages) stream.send(0, kBytes);
      call.release();
    } else {
      call.accompany();
    }
    channel.barrier();
    EXPECT_EQ(stream.received_from(last_pe()), shmem_my_pe() == 0 ? kMessages : 0);
  });
}

// PE 1 sends `count` messages to PE 0: some while that computes, and the rest afterwards.
void expect_each_once(unsigned flags, int count,
                      const std::function<void(Stream&)>& while_computing,
                      const std::function<void(Stream&)>& afterwards) {
  Channel channel(flags);
  Stream stream(channel);
  const Rise sent("am.sent");
  const Rise credit_waits("am.credit_waits");
  const Computation computation;
  if (shmem_my_pe() == 0) {
    computation.run();
  } else {
    computation.await_start(0);
    while_computing(stream);
    EXPECT_GT(credit_waits(), 0U);
    EXPECT_EQ(sent(), static_cast<uint64_t>(stream.sent_to(0)));
    computation.end(0);
    afterwards(stream);
    EXPECT_EQ(sent(), static_cast<uint64_t>(count));
  }
  channel.barrier();
  EXPECT_EQ(stream.received_from(1), shmem_my_pe() == 0 ? count : 0);
}

TEST(FullQueue, ARefusedSendThatIsTriedAgainArrivesOnce) {
  for (const unsigned flags : kFlagsWithoutThread) {
    for (const size_t bytes : {size_t{16}, kLarge}) {
      const int messages = bytes == kLarge ? sized(1000) : 1000;
      const auto fill = [&](Stream& stream) {
        while (stream.try_send(0, bytes)) EXPECT_LT(stream.sent_to(0), messages);
        for (int i = 0; i < 10; ++i) EXPECT_FALSE(stream.try_send(0, bytes));
      };
      expect_each_once(flags, messages, fill, [&](Stream& stream) {
        while (stream.sent_to(0) < messages) stream.try_send(0, bytes);
      });
    }
  }
}

TEST(FullQueue, AQueuedSendIsReportedAsAcceptedAndArrivesOnce) {
  std::vector<pgas_request> requests;
  const auto overfill = [&](Stream& stream) {
    while (stream.sent_to(0) < kFlood) requests.push_back(stream.send_nb(0, 16));
    EXPECT_FALSE(stream.try_send(0)) << "it would overtake the queue";
  };
  expect_each_once(0, kFlood, overfill, [&](Stream&) { wait_all(requests); });
}

TEST(FullQueue, ACopiedSendIsReportedAsAcceptedAndArrivesOnce) {
  const auto overfill = [](Stream& stream) {
    while (stream.sent_to(0) < kFlood) stream.send(0, 16);
  };
  expect_each_once(PGAS_CHANNEL_EXPLICIT, kFlood + 1, overfill,
                   [](Stream& stream) { stream.send(0); });
}

constexpr size_t kEagerLimit = 56;
constexpr size_t kFragment = 4096;

void exchange(pgas_channel channel, std::byte* source, size_t bytes, size_t room,
              bool receive_first) {
  SCOPED_TRACE(testing::Message() << bytes << " bytes into " << room
                                  << (receive_first ? ", expected" : ", unexpected"));
  constexpr size_t kMargin = 64;
  std::vector<std::byte> area(kMargin + std::max(bytes, room) + kMargin, kUntouched);
  std::byte* dest = &area[kMargin];
  std::memcpy(source, pattern(room), bytes);
  const Rise fins("am.fins_sent");
  const Rise reads("am.rendezvous_reads");

  pgas_request send = nullptr;
  pgas_request receive = nullptr;
  if (receive_first) {
    EXPECT_OK(pgas_recv_nb(channel, previous_pe(), 0, 0, dest, room, &receive));
  }
  shmem_barrier_all();
  EXPECT_OK(pgas_send_nb(channel, next_pe(), 0, source, bytes, &send));
  if (!receive_first) {
    await_message(channel, previous_pe(), 0);
    EXPECT_OK(pgas_recv_nb(channel, previous_pe(), 0, 0, dest, room, &receive));
  }
  pgas_receipt receipt{};
  EXPECT_EQ(pgas_wait(&receive, &receipt), bytes > room ? PGAS_ERR_TRUNCATED : PGAS_OK);
  EXPECT_OK(pgas_wait(&send, nullptr));
  shmem_barrier_all();

  const size_t kept = std::min(bytes, room);
  EXPECT_EQ(receipt.bytes, bytes);
  EXPECT_TRUE(has_pattern(dest, kept, room));
  EXPECT_TRUE(is_untouched(area.data(), kMargin));
  EXPECT_TRUE(is_untouched(dest + kept, area.size() - kMargin - kept));
  EXPECT_EQ(fins(), bytes > kEagerLimit ? 1U : 0U);
  EXPECT_EQ(reads(), bytes > kEagerLimit ? (kept + kFragment - 1) / kFragment : 0);
}

TEST(ShortSend, EverySizeMeetsEveryRoomAndEachRendezvousEndsWithOneFin) {
  std::vector<size_t> sizes{0, 1};
  for (const size_t limit : {kEagerLimit, kFragment, 2 * kFragment, 4 * kFragment, 9 * kFragment}) {
    sizes.insert(sizes.end(), {limit - 1, limit, limit + 1});
  }
  const Channel channel;
  const Symmetric<std::byte> symmetric(Memory::kHeap, sizes.back());
  const Pages guarded(sizes.back());
  for (const size_t bytes : sizes) {
    for (const size_t room : sizes) {
      for (const bool receive_first : {true, false}) {
        exchange(channel, symmetric.data(), bytes, room, receive_first);
        exchange(channel, guarded.end() - bytes, bytes, room, receive_first);
      }
    }
  }
}

TEST(ManyThreads, TheReceiverKeepsStateForEachPeAndNotForEachThread) {
  constexpr int kSenders = 14;
  constexpr int kThreads = 36;
  const auto each = sized<uint64_t>(50);
  ASSERT_EQ(last_pe(), kSenders);
  std::vector<uint64_t> received(kSenders * kThreads);
  Channel channel;
  const int id = channel.add([&](const pgas_message& message) {
    const uint64_t number = number_in(message);
    EXPECT_EQ(number % each, received.at((message.source - 1) * kThreads + number / each)++);
  });
  if (shmem_my_pe() != 0) {
    run_threads(kThreads, [&](int thread) {
      for (uint64_t i = 0; i < each; ++i) channel.send(0, id, thread * each + i);
    });
  }
  channel.barrier();

  EXPECT_EQ(received, std::vector<uint64_t>(received.size(), shmem_my_pe() == 0 ? each : 0));
  EXPECT_EQ(counter("am.peers"), shmem_my_pe() == 0 ? uint64_t{kSenders} : 1);
  if (shmem_my_pe() == 0) {
    EXPECT_EQ(counter("net.connections"), shmem_n_pes() - shmem_team_n_pes(SHMEM_TEAM_SHARED));
  }
}

// The backlog and a few mailboxes hold fewer messages of this size than this.
constexpr size_t kBackloggedBytes = 256;
constexpr int kMostBacklogged = 100;

TEST(BackPressure, UnmatchedTaggedMessagesStayWithTheirSenderUntilTheBacklogIsGone) {
  constexpr uint64_t kMessages = 3 * kMostBacklogged;
  const Channel channel;
  std::vector<pgas_request> sends;
  const auto send = [&](uint64_t tag) {
    EXPECT_OK(pgas_send_nb(channel, next_pe(), tag, pattern(tag), kBackloggedBytes,
                           &sends.emplace_back()));
    await_message(channel, previous_pe(), tag);
    shmem_barrier_all();
  };
  const auto receive = [&](uint64_t tag) {
    std::array<std::byte, kBackloggedBytes> room{};
    EXPECT_OK(pgas_recv(channel, previous_pe(), 0, kAnyTag, room.data(), room.size(), nullptr));
    EXPECT_TRUE(has_pattern(room.data(), room.size(), tag));
  };

  const Rise fins("am.fins_sent");
  for (uint64_t tag = 0; tag < kMessages; ++tag) send(tag);
  for (uint64_t tag = 0; tag < kMessages; ++tag) receive(tag);
  EXPECT_GT(fins(), kMessages - kMostBacklogged);
  EXPECT_LT(fins(), kMessages);

  const Rise later_fins("am.fins_sent");
  for (uint64_t tag = 0; tag < kMessages; ++tag) send(tag), receive(tag);
  EXPECT_LT(later_fins(), kMessages / 2);
  wait_all(sends);
}

TEST(BackPressure, UnhandledMessagesHoldTheirSenderButNotItsOtherChannels) {
  Channel neglected(PGAS_CHANNEL_EXPLICIT);
  Channel served;
  Stream held(neglected);
  Stream flowing(served);
  if (shmem_my_pe() == 1) {
    const Rise backlog_waits("am.backlog_waits");
    while (backlog_waits() == 0) {
      held.try_send(0, kBackloggedBytes);
      EXPECT_LT(held.sent_to(0), kMostBacklogged);
    }
    while (flowing.sent_to(0) < kFlood) flowing.send(0);
    EXPECT_FALSE(held.try_send(0));
  }
  served.barrier();
  EXPECT_EQ(flowing.received_from(1), shmem_my_pe() == 0 ? kFlood : 0);
  EXPECT_EQ(held.received_from(1), 0);

  while (shmem_my_pe() == 1 && held.sent_to(0) < kFlood) held.try_send(0, kBackloggedBytes);
  neglected.barrier();
  EXPECT_EQ(held.received_from(1), shmem_my_pe() == 0 ? kFlood : 0);
}

TEST(BackPressure, ARelayWithQueuedMessagesHoldsNewSendsButNotThoseOfHandlers) {
  constexpr int kSource = 0;
  constexpr int kRelay = 1;
  constexpr int kSink = 2;
  Channel channel;
  Stream second_leg(channel);
  Stream first_leg(channel, [&](const pgas_message& in) { second_leg.send(kSink, in.bytes); });
  Stream from_handler(channel);
  const Computation computation;
  const Rise backlog_waits("am.backlog_waits");
  // It comes back in each of the source's waits, until one of them is for the relay's backlog.
  const int when_held = channel.add([&](const pgas_message& message) {
    if (backlog_waits() == 0) return channel.send(kSource, message.id);
    EXPECT_LT(first_leg.sent_to(kRelay), kMostBacklogged);
    from_handler.send(kRelay);
    EXPECT_EQ(backlog_waits(), 1U);
    computation.end(kSink);
  });
  if (shmem_my_pe() == kSink) computation.run();
  if (shmem_my_pe() == kSource) {
    computation.await_start(kSink);
    channel.send(kSource, when_held);
    while (first_leg.sent_to(kRelay) < kFlood) first_leg.send(kRelay, kBackloggedBytes);
    EXPECT_GT(backlog_waits(), 0U);
  }
  channel.barrier();
  EXPECT_EQ(second_leg.received_from(kRelay), shmem_my_pe() == kSink ? kFlood : 0);
  EXPECT_EQ(from_handler.received_from(kSource), shmem_my_pe() == kRelay ? 1 : 0);
}

}  // namespace
}  // namespace pgas::test
