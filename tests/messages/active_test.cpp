// Active messages: contents, order, placers, what handlers may do, and pgas_am_barrier.
#include <cstring>

#include "messages/messaging.h"

namespace pgas::test {
namespace {

uintptr_t address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

TEST(Active, AMessageDescribesItselfAndIsAlignedWhateverItsHeaderSize) {
  constexpr std::array<size_t, 5> kSizes{0, 1, 24, 57, kLarge};
  constexpr size_t kMessages = (PGAS_AM_MAX_HEADER + 1) * kSizes.size();
  for (const unsigned flags : kFlagsWithoutThread) {
    size_t handled = 0;
    Channel channel(flags);
    channel.add([](const pgas_message&) { ADD_FAILURE() << "the wrong handler ran"; });
    const int id = channel.add([&](const pgas_message& message) {
      EXPECT_EQ(message.channel, static_cast<pgas_channel>(channel));
      EXPECT_EQ(message.source, previous_pe());
      EXPECT_EQ(message.id, id);
      EXPECT_EQ(message.header_bytes, handled / kSizes.size());
      EXPECT_EQ(message.bytes, kSizes[handled % kSizes.size()]);
      EXPECT_TRUE(has_pattern(message.header, message.header_bytes, handled));
      EXPECT_TRUE(has_pattern(message.payload, message.bytes, handled + 1));
      EXPECT_EQ(address(message.header) % 8, 0U);
      EXPECT_EQ(address(message.payload) % 16, 0U);
      ++handled;
    });
    for (size_t i = 0; i < kMessages; ++i) {
      EXPECT_OK(pgas_am_send(channel, next_pe(), id, pattern(i), i / kSizes.size(), pattern(i + 1),
                             kSizes[i % kSizes.size()]));
    }
    channel.barrier();
    EXPECT_EQ(handled, kMessages);
  }
}

TEST(Active, EverySizeAndKindOfSendKeepsItsOrderBetweenAllPairsAndToOneself) {
  constexpr std::array<size_t, 11> kSizes{0, 8, kLarge, 56, 57, 880, 881, 1, 16384, 16385, 33};
  constexpr int kEach = 132;
  for (const unsigned flags : kFlagsWithoutThread) {
    Channel channel(flags);
    Stream stream(channel);
    std::vector<pgas_request> requests;
    for (int i = 0; i < kEach; ++i) {
      const size_t bytes = kSizes[i % kSizes.size()];
      for (int pe = 0; pe <= last_pe(); ++pe) {
        if (i % 3 == 0) {
          requests.push_back(stream.send_nb(pe, bytes));
        } else if (i % 3 == 1 || !stream.try_send(pe, bytes)) {
          stream.send(pe, bytes);
        }
      }
    }
    channel.barrier();
    for (int pe = 0; pe <= last_pe(); ++pe) EXPECT_EQ(stream.received_from(pe), kEach);
    wait_all(requests);
  }
}

TEST(Active, BuffersMayBeReusedAsSoonAsTheSendSaysSo) {
  for (const unsigned flags : kFlagsWithoutThread) {
    uint64_t handled = 0;
    Channel channel(flags);
    const int id = channel.add([&](const pgas_message& message) {
      EXPECT_EQ(number_in(message), handled);
      EXPECT_TRUE(has_pattern(message.payload, message.bytes, handled++));
    });
    std::vector<std::byte> payload(kLarge);
    uint64_t header = 0;
    for (const size_t bytes : {size_t{40}, size_t{800}, kLarge}) {
      const auto fill = [&] { return std::memcpy(payload.data(), pattern(header), bytes); };
      EXPECT_OK(pgas_am_send(channel, next_pe(), id, &header, 8, fill(), bytes));
      ++header;
      while (pgas_am_try_send(channel, next_pe(), id, &header, 8, fill(), bytes) == PGAS_AGAIN) {
        pgas_progress(channel, 0);
      }
      ++header;
      pgas_request request = nullptr;
      EXPECT_OK(pgas_am_send_nb(channel, next_pe(), id, &header, 8, fill(), bytes, &request));
      ++header;
      while (pgas_test(&request, nullptr) == PGAS_AGAIN) pgas_progress(channel, 0);
      fill();
    }
    channel.barrier();
    EXPECT_EQ(handled, header);
  }
}

TEST(Active, APutFollowedByAFenceIsVisibleToTheHandler) {
  constexpr size_t kRounds = 100;
  constexpr size_t kBytes = 1000;
  for_each_memory([&](Memory memory) {
    const Symmetric<std::byte> area(memory, kRounds * kBytes);
    size_t handled = 0;
    Channel channel;
    const int id = channel.add([&](const pgas_message&) {
      EXPECT_TRUE(has_pattern(&area[handled * kBytes], kBytes, handled));
      ++handled;
    });
    for (size_t round = 0; round < kRounds; ++round) {
      shmem_putmem(&area[round * kBytes], pattern(round), kBytes, next_pe());
      shmem_fence();
      channel.send(next_pe(), id);
    }
    channel.barrier();
    EXPECT_EQ(handled, kRounds);
  });
}

TEST(Active, CountersFollowActiveMessagesAndNotTaggedOnes) {
  const Rise sent("am.sent");
  const Rise handled("am.handled");
  const Rise fins("am.fins_sent");
  const Rise reads("am.rendezvous_reads");
  Channel channel;
  Stream stream(channel);
  for (int i = 0; i < 5; ++i) stream.send(next_pe(), 8);
  EXPECT_EQ(sent(), 5U);
  channel.barrier();
  EXPECT_EQ(handled(), 5U);
  EXPECT_EQ(fins() + reads(), 0U);

  stream.send(next_pe(), kLarge);
  EXPECT_OK(pgas_send(channel, next_pe(), 0, nullptr, 0));
  EXPECT_OK(pgas_recv(channel, previous_pe(), 0, 0, nullptr, 0, nullptr));
  channel.barrier();
  EXPECT_EQ(sent(), 6U);
  EXPECT_EQ(handled(), 6U);
  EXPECT_EQ(fins(), 1U);
  EXPECT_GT(reads(), 0U);
}

TEST(Placer, ChoosesWhereAPayloadLandsAfterThePreviousHandlerHasRun) {
  constexpr std::array<size_t, 5> kSizes{1, kLarge, 56, 700, 5 * kLarge};
  constexpr uint64_t kMessages = 6 * kSizes.size();
  std::vector<std::byte> area(kSizes.back() + 2, kUntouched);
  std::byte* place = &area[1];
  uint64_t placed = 0;
  uint64_t handled = 0;
  const auto is_left_to_library = [](uint64_t number) { return number % 3 == 0; };
  Channel channel;
  const int id = channel.add(
      [&](const pgas_message& message) {
        EXPECT_EQ(placed, handled + 1);
        EXPECT_EQ(message.payload != place, is_left_to_library(handled));
        EXPECT_TRUE(has_pattern(message.payload, message.bytes, handled));
        if (message.payload == place) std::fill_n(place, message.bytes, kUntouched);
        EXPECT_TRUE(is_untouched(area.data(), area.size()));
        ++handled;
      },
      [&](const pgas_message& message) {
        EXPECT_EQ(number_in(message), handled);
        EXPECT_EQ(message.source, previous_pe());
        EXPECT_EQ(message.payload, nullptr);
        EXPECT_EQ(message.bytes, kSizes[handled % kSizes.size()]);
        return is_left_to_library(placed++) ? nullptr : place;
      });
  std::vector<pgas_request> requests(kMessages);
  for (uint64_t i = 0; i < kMessages; ++i) {
    EXPECT_OK(pgas_am_send_nb(channel, next_pe(), id, &i, sizeof i, pattern(i),
                              kSizes[i % kSizes.size()], &requests[i]));
  }
  wait_all(requests);
  channel.barrier();
  EXPECT_EQ(handled, kMessages);
}

TEST(Register, YieldsTheSameIdEverywhereAndReturnsBeforeTheHandlerRuns) {
  constexpr int kHandlers = 30;
  std::vector<int> ids;
  int handled = 0;
  Channel channel;
  for (size_t index = 0; index < kHandlers; ++index) {
    ids.push_back(channel.add([&, index](const pgas_message& message) {
      ASSERT_GT(ids.size(), index);
      EXPECT_EQ(number_in(message), static_cast<uint64_t>(ids[index]));
      ++handled;
    }));
    for (int pe = 0; pe <= last_pe(); ++pe) channel.send(pe, ids.back(), ids.back());
  }
  channel.barrier();
  EXPECT_EQ(handled, kHandlers * shmem_n_pes());
}

TEST(Handlers, MayUseOneSidedCallsAndStartNonBlockingOnes) {
  for_each_memory([&](Memory memory) {
    const Symmetric<int> cells(memory, 2);
    std::vector<pgas_request> requests;
    std::vector<std::byte> room(kLarge);
    Channel channel;
    Stream replies(channel);
    const int id = channel.add([&](const pgas_message& message) {
      shmem_int_p(&cells[0], 7, message.source);
      shmem_fence();
      EXPECT_EQ(shmem_int_atomic_fetch_add(&cells[1], 5, message.source), 0);
      shmem_quiet();
      EXPECT_EQ(shmem_int_g(&cells[0], message.source), 7);
      requests = {replies.send_nb(message.source, kLarge), nullptr, nullptr};
      EXPECT_OK(pgas_send_nb(channel, message.source, 0, pattern(0), kLarge, &requests[1]));
      EXPECT_OK(pgas_recv_nb(channel, next_pe(), 0, 0, room.data(), kLarge, &requests[2]));
    });
    channel.send(next_pe(), id);
    channel.barrier();
    wait_all(requests);
    EXPECT_EQ(cells[1], 5);
    EXPECT_EQ(replies.received_from(next_pe()), 1);
    EXPECT_TRUE(has_pattern(room.data(), kLarge, 0));
  });
}

TEST(Handlers, PesThatFloodEachOtherWithRequestsGetEveryReply) {
  for (const unsigned flags : kFlagsWithoutThread) {
    const int partner = last_pe() - shmem_my_pe();
    bool inside = false;
    Channel channel(flags);
    Stream replies(channel, [&](const pgas_message&) { EXPECT_FALSE(inside); });
    Stream requests(channel, [&](const pgas_message& message) {
      EXPECT_FALSE(std::exchange(inside, true));
      replies.send(message.source, 2 * message.bytes);
      inside = false;
    });
    for (int i = 0; i < kFlood; ++i) requests.send(partner, i % 500 == 0 ? kLarge : i % 30);
    channel.barrier();
    EXPECT_EQ(replies.received_from(partner), kFlood);
  }
}

TEST(BetweenPes, AHandlersSendsNeverWait) {
  Channel channel;
  Stream stream(channel);
  const Computation computation;
  const int id = channel.add([&](const pgas_message&) {
    const Rise credit_waits("am.credit_waits");
    for (int i = 0; i < kFlood; ++i) stream.send(0, i % 1000 == 0 ? kLarge : 16);
    EXPECT_GT(credit_waits(), 0U);
    computation.end(0);
  });
  if (shmem_my_pe() == 0) computation.run();
  if (shmem_my_pe() == 1) {
    computation.await_start(0);
    channel.send(1, id);
  }
  channel.barrier();
  EXPECT_EQ(stream.received_from(1), shmem_my_pe() == 0 ? kFlood : 0);
}

TEST(Barrier, WaitsForWhatHandlersSendInTurnAndForTheirPuts) {
  constexpr uint64_t kHops = 100;
  for (const unsigned flags : kFlagsWithoutThread) {
    const Symmetric<int> visited(Memory::kHeap, kHops);
    Channel channel(flags);
    const int id = channel.add([&](const pgas_message& message) {
      static constexpr int kVisited = 1;
      const uint64_t hop = number_in(message);
      for (int pe = 0; pe <= last_pe(); ++pe) shmem_int_put_nbi(&visited[hop], &kVisited, 1, pe);
      if (hop + 1 == kHops) return;
      channel.send(previous_pe(), message.id, hop + 1, pattern(0), hop % 10 == 0 ? kLarge : 0);
    });
    if (shmem_my_pe() == 0) channel.send(previous_pe(), id);
    channel.barrier();
    EXPECT_EQ(static_cast<uint64_t>(std::count(&visited[0], &visited[kHops], 1)), kHops);
  }
}

TEST(Barrier, HandlesAllThatWasSentBeforeItAndNothingSentAfter) {
  for (const unsigned flags : kFlagsWithoutThread) {
    Channel channel(flags);
    Stream stream(channel);
    for (int round = 1; round <= 50; ++round) {
      for (int pe = 0; pe <= last_pe(); ++pe) stream.send(pe);
      channel.barrier();
      for (int pe = 0; pe <= last_pe(); ++pe) EXPECT_EQ(stream.received_from(pe), round);
    }
  }
}

}  // namespace
}  // namespace pgas::test
