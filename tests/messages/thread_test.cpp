// What needs SHMEM_THREAD_MULTIPLE.
#include <atomic>
#include <thread>

#include "messages/messaging.h"

namespace pgas::test {
namespace {

constexpr int kThreads = 4;

TEST(Threads, OnlyAThreadChannelsHandlersRunWhileTheProgramComputes) {
  constexpr int kMessages = 300;
  for (const unsigned batch : {0U, unsigned{PGAS_CHANNEL_BATCH}}) {
    std::atomic<int> replies = 0;
    Channel ordinary;
    Channel background(PGAS_CHANNEL_THREAD | batch);
    Stream neglected(ordinary);
    Stream reply(background, [&](const pgas_message&) { ++replies; });
    Stream request(background, [&](const pgas_message& in) { reply.send(in.source, in.bytes); });
    // A handler's sends never wait, so the program's thread runs no handler from here on.
    const int start = background.add([&](const pgas_message&) {
      neglected.send(shmem_my_pe());
      for (int i = 0; i < kMessages; ++i) request.send(next_pe(), i % 100 == 0 ? kLarge : 8);
    });
    while (pgas_am_try_send(background, shmem_my_pe(), start, nullptr, 0, nullptr, 0) != PGAS_OK) {
      std::this_thread::yield();
    }
    while (replies < kMessages) std::this_thread::yield();
    EXPECT_EQ(neglected.received_from(shmem_my_pe()), 0);
    background.barrier();
    ordinary.barrier();
    EXPECT_EQ(neglected.received_from(shmem_my_pe()), 1);
  }
}

// Between nodes these gets keep the program in the library, but in waits that run no handlers.
TEST(Threads, AThreadChannelsHandlersRunWhileTheProgramOnlyGets) {
  static long word;
  std::atomic<int> received = 0;
  Channel background(PGAS_CHANNEL_THREAD);
  const int count = background.add([&](const pgas_message&) { ++received; });
  for (int round = 1; round <= 5; ++round) {
    for (int i = 0; i < 50; ++i) shmem_long_g(&word, next_pe());
    while (pgas_am_try_send(background, next_pe(), count, nullptr, 0, nullptr, 0) != PGAS_OK) {
      std::this_thread::yield();
    }
    while (received < round) {
      shmem_long_g(&word, next_pe());
      std::this_thread::yield();
    }
  }
  background.barrier();
  EXPECT_EQ(received, 5);
}

TEST(Threads, HandlersRunOneAtATimeAndKeepEachThreadsOrder) {
  constexpr uint64_t kEach = 200;
  for (const unsigned flags :
       std::array<unsigned, 4>{0, PGAS_CHANNEL_THREAD, PGAS_CHANNEL_EXPLICIT, PGAS_CHANNEL_BATCH}) {
    std::atomic<bool> inside = false;
    std::vector<uint64_t> received(kThreads);
    Channel channel(flags);
    const int id = channel.add([&](const pgas_message& message) {
      EXPECT_FALSE(inside.exchange(true));
      const uint64_t number = number_in(message);
      EXPECT_EQ(number % kEach, received.at(number / kEach)++);
      EXPECT_TRUE(has_pattern(message.payload, message.bytes, number));
      if (number % 20 == 0) std::this_thread::yield();
      inside = false;
    });
    run_threads(kThreads, [&](int thread) {
      for (uint64_t i = thread * kEach; i < (thread + 1) * kEach; ++i) {
        channel.send(next_pe(), id, i, pattern(i), i % 50 == 0 ? kLarge : i % 50);
        if (i % 10 == 0) pgas_progress(channel, 0);
      }
    });
    channel.barrier();
    EXPECT_EQ(received, std::vector<uint64_t>(kThreads, kEach));
  }
}

TEST(Threads, AnyThreadMayCompleteARequest) {
  const Channel channel;
  std::vector<std::byte> rooms(kThreads * kLarge);
  std::array<pgas_request, kThreads> sends{};
  std::array<pgas_request, kThreads> receives{};
  run_threads(kThreads, [&](int i) {
    EXPECT_OK(pgas_send_nb(channel, next_pe(), i, pattern(i), kLarge, &sends[i]));
    EXPECT_OK(pgas_recv_nb(channel, previous_pe(), i, 0, &rooms[i * kLarge], kLarge, &receives[i]));
  });
  run_threads(kThreads, [&](int i) {
    EXPECT_OK(pgas_wait(&sends[(i + 1) % kThreads], nullptr));
    EXPECT_OK(pgas_wait(&receives[i], nullptr));
    EXPECT_TRUE(has_pattern(&rooms[i * kLarge], kLarge, i));
  });
}

TEST(Threads, EachMayOpenUseAndCloseChannelsOnItsOwnTeam) {
  std::deque<Team> teams;
  for (int i = 0; i < kThreads; ++i) teams.emplace_back(Members::all());
  run_threads(kThreads, [&](int thread) {
    for (const unsigned flags : kFlagsWithoutThread) {
      Channel channel(flags, teams[thread].get());
      Stream stream(channel);
      for (int i = 0; i <= thread; ++i) stream.send(next_pe(), i % 2 * kLarge);
      channel.close();
      EXPECT_EQ(stream.received_from(previous_pe()), thread + 1);
    }
  });
}

}  // namespace
}  // namespace pgas::test
