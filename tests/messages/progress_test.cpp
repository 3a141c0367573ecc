// When handlers run, and when messages leave.
#include "messages/messaging.h"
#include "messages/waiting_calls.h"

namespace pgas::test {
namespace {

TEST(BetweenPes, EveryWaitingCallRunsHandlersButNotThoseOfAnExplicitChannel) {
  int explicit_runs = 0;
  Channel ordinary;
  Channel by_request(PGAS_CHANNEL_EXPLICIT);
  const int count = by_request.add([&](const pgas_message&) { ++explicit_runs; });
  const Computation* reply = nullptr;
  const int wake_sender = ordinary.add([&](const pgas_message&) { reply->end(last_pe()); });

  for_each_waiting_call([&](const WaitingCall& call) {
    const Computation computation;
    reply = &computation;
    if (shmem_my_pe() == 0) {
      computation.run();
      call.wait();
    } else if (shmem_my_pe() == last_pe()) {
      computation.await_start(0);
      by_request.send(0, count);
      ordinary.send(0, wake_sender);
      computation.end(0);
      computation.run();  // So PE 0 leaves its call only if that runs the handler.
      call.release();
    } else {
      call.accompany();
    }
    ordinary.barrier();
    EXPECT_EQ(explicit_runs, 0);
    by_request.barrier();
    EXPECT_EQ(std::exchange(explicit_runs, 0), shmem_my_pe() == 0 ? 1 : 0);
  });
}

TEST(Progress, CallsThatDoNotWaitForOtherProgramsRunNoHandler) {
  const int me = shmem_my_pe();
  for_each_memory([&](Memory memory) {
    const Symmetric<uint64_t> cells(memory, 2 * shmem_n_pes());
    uint64_t* own = &cells[2 * me];
    Channel channel;
    Stream stream(channel);
    std::vector<pgas_request> requests(3);
    stream.send(me);
    stream.send(me);
    EXPECT_OK(pgas_send(channel, me, 0, nullptr, 0));
    EXPECT_OK(pgas_recv_nb(channel, me, 0, 0, nullptr, 0, &requests[0]));
    EXPECT_OK(pgas_recv_nb(channel, me, 1, 0, nullptr, 0, &requests[1]));
    EXPECT_OK(pgas_cancel(&requests[1]));
    EXPECT_OK(pgas_send_nb(channel, me, 2, nullptr, 0, &requests[2]));
    while (stream.try_send(me, 40)) continue;
    requests.push_back(stream.send_nb(me, kLarge));

    for (int pe = 0; pe <= last_pe(); ++pe) {
      const uint64_t value = shmem_uint64_g(&own[0], pe);
      shmem_uint64_p(&own[0], value, pe);
      shmem_fence();
      shmem_uint64_put_signal(&own[0], &value, 1, &own[1], 1, SHMEM_SIGNAL_ADD, pe);
      shmem_fence();
      shmem_uint64_atomic_fetch_or(&own[0], 0, pe);
      shmem_signal_fetch(&own[1]);
      shmem_quiet();
    }
    EXPECT_EQ(stream.received_from(me), 0);
    wait_all(requests);
    channel.barrier();
    EXPECT_EQ(stream.received_from(me), stream.sent_to(me));
  });
}

TEST(Progress, CountsTheHandlersOfItsOwnChannelOnly) {
  constexpr int kMessages = 20;
  for (const unsigned flags : kFlagsWithoutThread) {
    const int me = shmem_my_pe();
    Channel channel(flags);
    Channel other;
    Stream stream(channel);
    Stream other_stream(other);
    for (int i = 0; i < kMessages; ++i) stream.send(me), other_stream.send(me);
    int reported = 0;
    while (reported < kMessages) {
      reported += pgas_progress(channel, 0);
      EXPECT_EQ(reported, stream.received_from(me));
    }
    other.barrier();
    EXPECT_EQ(pgas_progress(channel, 0), 0);
  }
}

TEST(Progress, ReturnsZeroOnceTheTimeoutHasPassed) {
  const Channel channel;
  for (const uint64_t timeout_ns : {0, 1, 1000, 5'000'000}) {
    EXPECT_EQ(pgas_progress(channel, timeout_ns), 0);
  }
}

TEST(Progress, WaitsForAMessageAndNoLonger) {
  Channel channel(PGAS_CHANNEL_EXPLICIT);
  Stream token(channel);
  for (int lap = 0; lap < 20; ++lap) {
    if (shmem_my_pe() == 0) token.send(next_pe());
    EXPECT_EQ(pgas_progress(channel, kForever), 1);
    if (shmem_my_pe() != 0) token.send(next_pe());
  }
}

TEST(Explicit, HandlersAndPlacersWaitForTheirOwnChannelsProgressBarrierOrClose) {
  using Call = void (*)(Channel&, const int& handled);
  const std::array<Call, 3> calls{
      [](Channel& it, const int& handled) { it.progress_until([&] { return handled == 1; }); },
      [](Channel& it, const int&) { it.barrier(); }, [](Channel& it, const int&) { it.close(); }};
  for (const Call call : calls) {
    int placed = 0;
    int handled = 0;
    Channel channel(PGAS_CHANNEL_EXPLICIT);
    const int id = channel.add([&](const pgas_message&) { ++handled; },
                               [&](const pgas_message&) { return ++placed, nullptr; });
    channel.send(next_pe(), id, 0, pattern(0), kLarge);

    pgas_request send = nullptr;
    EXPECT_OK(pgas_send_nb(channel, next_pe(), 0, nullptr, 0, &send));
    EXPECT_OK(pgas_recv(channel, previous_pe(), 0, 0, nullptr, 0, nullptr));
    EXPECT_OK(pgas_wait(&send, nullptr));
    channel.add([](const pgas_message&) {});
    Channel other(PGAS_CHANNEL_EXPLICIT);
    EXPECT_EQ(pgas_progress(other, 0), 0);
    other.barrier();
    other.close();
    EXPECT_EQ(placed + handled, 0);

    call(channel, handled);
    EXPECT_EQ(placed, 1);
    EXPECT_EQ(handled, 1);
  }
}

TEST(BetweenPes, ASendOnAnExplicitChannelNeverWaits) {
  Channel channel(PGAS_CHANNEL_EXPLICIT);
  Stream stream(channel);
  const Computation computation;
  if (shmem_my_pe() == 0) computation.run();
  if (shmem_my_pe() == 1) {
    computation.await_start(0);
    const Rise credit_waits("am.credit_waits");
    for (int i = 0; i < kFlood; ++i) stream.send(0, i % 1000 == 0 ? kLarge : 16);
    EXPECT_GT(credit_waits(), 0U);
    computation.end(0);
  }
  channel.barrier();
  EXPECT_EQ(stream.received_from(1), shmem_my_pe() == 0 ? kFlood : 0);
}

// PE 1 sends, and then makes no call until PE 0 has handled it all.
void expect_unaided_arrival(unsigned flags, const std::function<void(Stream&)>& send, int count) {
  Channel channel(flags);
  Stream stream(channel);
  const Computation computation;
  if (shmem_my_pe() == 0) {
    channel.progress_until([&] { return stream.received_from(1) == count; });
    computation.end(1);
  } else if (shmem_my_pe() == 1) {
    send(stream);
    computation.run();
  }
  channel.barrier();
  EXPECT_EQ(stream.received_from(1), shmem_my_pe() == 0 ? count : 0);
}

TEST(BetweenPes, AMessageArrivesWithNoFurtherCallByItsSender) {
  for (const size_t bytes : {size_t{8}, size_t{800}, kLarge}) {
    const int count = bytes == kLarge ? 10 : 200;
    const auto send = [&](Stream& stream) {
      while (stream.sent_to(0) < count) stream.send(0, bytes);
    };
    expect_unaided_arrival(0, send, count);
  }
}

TEST(BetweenPes, ABatchLeavesWhileItsSenderComputes) {
  expect_unaided_arrival(
      PGAS_CHANNEL_BATCH, [](Stream& stream) { stream.send(0, 8); }, 1);
}

TEST(BetweenPes, AFloodLeavesWhileItsSenderComputes) {
  const auto send = [](Stream& stream) {
    for (int i = 0; i < 100; ++i) stream.send(0, i % 10 == 0 ? kLarge : 800);
  };
  expect_unaided_arrival(PGAS_CHANNEL_BATCH, send, 100);
}

TEST(BetweenPes, ABatchLeavesWhenItsSenderTests) {
  static int unset = 0;
  const auto send = [](Stream& stream) {
    for (int i = 0; i < 3; ++i) stream.send(0, 8);
    EXPECT_EQ(shmem_int_test(&unset, SHMEM_CMP_NE, 0), 0);
  };
  expect_unaided_arrival(PGAS_CHANNEL_BATCH, send, 3);
}

TEST(BetweenPes, ABatchLeavesAlsoWhenWhatItsSenderWaitsForHasAlreadyHappened) {
  static int unset = 0;
  const auto send = [](Stream& stream) {
    stream.send(0, 8);
    shmem_int_wait_until(&unset, SHMEM_CMP_EQ, 0);
  };
  expect_unaided_arrival(PGAS_CHANNEL_BATCH, send, 1);
}

}  // namespace
}  // namespace pgas::test
