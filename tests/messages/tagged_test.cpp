// Tagged messages and requests.
#include <shmemx.h>

#include <cstring>

#include "messages/messaging.h"

namespace pgas::test {
namespace {

// Every PE sends to the next. The length of a message tells which it is.
class Tagged : public testing::Test {
 protected:
  void TearDown() override { wait_all(sends); }

  void send(uint64_t tag, size_t bytes, int pe = next_pe()) {
    EXPECT_OK(pgas_send_nb(channel, pe, tag, pattern(tag), bytes, &sends.emplace_back()));
  }

  pgas_receipt receive(uint64_t tag, uint64_t ignore = 0, int pe = previous_pe()) {
    pgas_receipt receipt{};
    EXPECT_OK(pgas_recv(channel, pe, tag, ignore, room.data(), room.size(), &receipt));
    EXPECT_TRUE(has_pattern(room.data(), receipt.bytes, receipt.tag));
    return receipt;
  }

  pgas_request post(uint64_t tag, uint64_t ignore = 0, int pe = previous_pe()) {
    pgas_request request = nullptr;
    shmemx_race_begin();  // The tests that post several look only at their receipts.
    EXPECT_OK(pgas_recv_nb(channel, pe, tag, ignore, room.data(), room.size(), &request));
    shmemx_race_end();
    return request;
  }

  static pgas_receipt wait(pgas_request& request) {
    pgas_receipt receipt{};
    EXPECT_OK(pgas_wait(&request, &receipt));
    EXPECT_EQ(request, nullptr);
    return receipt;
  }

  std::vector<std::byte> room = std::vector<std::byte>(kLarge, kUntouched);
  std::vector<pgas_request> sends;
  Channel channel;
};

using Requests = Tagged;

// Long queues are indexed by the shape of the pattern, and the oldest match must still win.
TEST_F(Tagged, MessagesInALongQueueMatchInOrderWhateverThePattern) {
  constexpr size_t kCount = 120;
  constexpr size_t kInTheWay = 20;  // More than a search looks at before it turns to an index.
  for (size_t i = 0; i < kInTheWay; ++i) send(100, 0);
  for (size_t i = 0; i < kCount; ++i) send(i % 6, i);
  send(200, 0);
  await_message(channel, previous_pe(), 200);
  std::vector<bool> taken(kCount);
  for (size_t turn = 0, left = kCount; left != 0; ++turn) {
    const uint64_t tag = turn * 5 % 6;
    const uint64_t ignore = turn / 6 % 4;
    size_t oldest = 0;
    while (oldest < kCount && (taken[oldest] || ((oldest % 6 ^ tag) & ~ignore) != 0)) ++oldest;
    if (oldest == kCount) continue;
    EXPECT_EQ(receive(tag, ignore, turn % 5 == 0 ? PGAS_ANY_PE : previous_pe()).bytes, oldest);
    taken[oldest] = true;
    --left;
  }
  for (size_t i = 0; i < kInTheWay; ++i) receive(100);
  receive(200);
}

TEST_F(Tagged, ReceivesInALongQueueMatchInOrderWhateverThePattern) {
  std::vector<pgas_request> posted(100);
  for (uint64_t i = 0; i < posted.size(); ++i) {
    posted[i] = post(7, i % 4, i % 3 == 0 ? PGAS_ANY_PE : previous_pe());
  }
  shmem_barrier_all();
  for (size_t i = 0; i < posted.size(); ++i) send(7, i);
  for (size_t i = 0; i < posted.size(); ++i) EXPECT_EQ(wait(posted[i]).bytes, i);
}

TEST_F(Tagged, EachOfTheSixtyFourBitsOfATagCounts) {
  for (size_t bit = 0; bit < 64; ++bit) send(uint64_t{1} << bit, bit);
  send(0, 64);
  EXPECT_EQ(receive(0).bytes, 64U);
  for (size_t bit = 64; bit-- > 0;) {
    const pgas_receipt receipt = receive(uint64_t{1} << bit);
    EXPECT_EQ(receipt.source, previous_pe());
    EXPECT_EQ(receipt.tag, uint64_t{1} << bit);
    EXPECT_EQ(receipt.bytes, bit);
  }
}

TEST_F(Tagged, IgnoredBitsCountInNeitherTag) {
  constexpr uint64_t kTop = uint64_t{1} << 63;
  for (const uint64_t tag : std::array<uint64_t, 4>{0x1a, 0x2b, kTop | 0x3c, 0x2d}) send(tag, 8);
  EXPECT_EQ(receive(0x2f, 0x0f).tag, 0x2bU);
  EXPECT_EQ(receive(0x3c, kTop).tag, kTop | 0x3c);
  EXPECT_EQ(receive(0xfd, 0xf0).tag, 0x2dU);
  EXPECT_EQ(receive(0x77, kAnyTag).tag, 0x1aU);
}

TEST_F(Tagged, EachSendersMessagesMatchInOrderWhateverTheirSize) {
  constexpr uint64_t kEach = 60;
  for (uint64_t tag = 0; tag < kEach; ++tag) {
    for (int pe = 0; pe <= last_pe(); ++pe) send(tag, tag % 4 == 0 ? kLarge : 3 * tag, pe);
  }
  std::vector<uint64_t> received(shmem_n_pes());
  for (size_t i = 0; i < kEach * received.size(); ++i) {
    const pgas_receipt receipt = receive(0, kAnyTag, PGAS_ANY_PE);
    EXPECT_EQ(receipt.tag, received.at(receipt.source)++);
  }
}

TEST_F(Tagged, AReceiveFromOnePePassesOverTheOthers) {
  for (int pe = 0; pe <= last_pe(); ++pe) send(0, shmem_my_pe(), pe);
  for (int pe = 0; pe <= last_pe(); ++pe) await_message(channel, pe, 0);
  for (int pe = last_pe(); pe >= 0; --pe) {
    const pgas_receipt receipt = receive(0, 0, pe);
    EXPECT_EQ(receipt.source, pe);
    EXPECT_EQ(receipt.bytes, static_cast<size_t>(pe));
  }
}

TEST_F(Tagged, AReceiveFromAnyPeMatchesTheOldestMessage) {
  for (int pe = last_pe(); pe >= 0; --pe) {
    if (pe == shmem_my_pe()) {
      for (int target = 0; target <= last_pe(); ++target) send(0, 0, target);
    }
    await_message(channel, pe, 0);
    shmem_barrier_all();
  }
  for (int pe = last_pe(); pe >= 0; --pe) EXPECT_EQ(receive(0, 0, PGAS_ANY_PE).source, pe);
}

TEST_F(Tagged, AMessageGoesToTheOldestReceiveThatMatchesIt) {
  std::array requests{post(2), post(0, kAnyTag, PGAS_ANY_PE), post(1), post(1)};
  shmem_barrier_all();
  for (size_t bytes = 1; bytes <= 3; ++bytes) send(1, bytes);
  send(2, 0);
  for (size_t i = 0; i < requests.size(); ++i) EXPECT_EQ(wait(requests[i]).bytes, i);
}

TEST_F(Tagged, ALongerMessageFillsTheRoomAndOnlyItsReceiverIsTold) {
  for (const size_t bytes : {size_t{20}, kLarge}) {
    for (const size_t fits : {size_t{0}, size_t{1}, bytes - 1}) {
      std::ranges::fill(room, kUntouched);
      pgas_request request = nullptr;
      EXPECT_OK(pgas_recv_nb(channel, previous_pe(), 9, 0, room.data(), fits, &request));
      EXPECT_OK(pgas_send(channel, next_pe(), 9, pattern(9), bytes));
      pgas_receipt receipt{};
      EXPECT_EQ(pgas_wait(&request, &receipt), PGAS_ERR_TRUNCATED);
      EXPECT_EQ(request, nullptr);
      EXPECT_EQ(receipt.bytes, bytes);
      EXPECT_TRUE(has_pattern(room.data(), fits, 9));
      EXPECT_TRUE(is_untouched(&room[fits], room.size() - fits));
    }
  }
}

TEST_F(Tagged, ABlockingSendReturnsOnlyOnceItsBufferMayBeReused) {
  for (const size_t bytes : {size_t{20}, kLarge}) {
    std::vector<std::byte> source(pattern(0), pattern(0) + bytes);
    pgas_request request = post(0);
    EXPECT_OK(pgas_send(channel, next_pe(), 0, source.data(), bytes));
    std::ranges::fill(source, kUntouched);
    wait(request);
    EXPECT_TRUE(has_pattern(room.data(), bytes, 0));
  }
}

TEST_F(Tagged, ProbeDescribesWhatAReceiveWouldMatchAndLeavesIt) {
  pgas_receipt receipt{};
  EXPECT_EQ(pgas_probe(channel, PGAS_ANY_PE, 0, kAnyTag, &receipt), PGAS_AGAIN);
  shmem_barrier_all();
  send(4, 10);
  send(6, kLarge);
  send(7, 30);
  await_message(channel, previous_pe(), 7);
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_OK(pgas_probe(channel, PGAS_ANY_PE, 7, 1, &receipt));
    EXPECT_EQ(receipt.source, previous_pe());
    EXPECT_EQ(receipt.tag, 6U);
    EXPECT_EQ(receipt.bytes, kLarge);
  }
  EXPECT_EQ(pgas_probe(channel, PGAS_ANY_PE, 5, 0, &receipt), PGAS_AGAIN);
  for (const uint64_t tag : {4, 6, 7}) EXPECT_EQ(receive(0, kAnyTag).tag, tag);
  EXPECT_EQ(pgas_probe(channel, PGAS_ANY_PE, 0, kAnyTag, &receipt), PGAS_AGAIN);
}

TEST_F(Tagged, APutFollowedByAFenceIsVisibleToTheReceiver) {
  for_each_memory([&](Memory memory) {
    const Symmetric<std::byte> area(memory, kLarge);
    shmem_putmem(area.data(), pattern(3), kLarge, next_pe());
    shmem_fence();
    send(0, 0);
    receive(0);
    EXPECT_TRUE(has_pattern(area.data(), kLarge, 3));
  });
}

TEST_F(Requests, ANullRequestIsComplete) {
  std::array<pgas_request, 2> requests{};
  EXPECT_OK(pgas_test(requests.data(), nullptr));
  EXPECT_OK(pgas_wait(requests.data(), nullptr));
  for (const size_t count : {0, 2}) {
    size_t index = 0;
    EXPECT_OK(pgas_wait_any(requests.data(), count, &index, nullptr));
    EXPECT_EQ(index, SIZE_MAX);
  }
}

TEST_F(Requests, TestSaysAgainUntilTheMessageHasComeAndThenNullsTheRequest) {
  pgas_request request = post(5);
  EXPECT_EQ(pgas_test(&request, nullptr), PGAS_AGAIN);
  EXPECT_NE(request, nullptr);
  shmem_barrier_all();
  send(5, kLarge);
  pgas_receipt receipt{};
  pgas_status status = PGAS_AGAIN;
  while (status == PGAS_AGAIN) status = pgas_test(&request, &receipt);
  EXPECT_OK(status);
  EXPECT_EQ(request, nullptr);
  EXPECT_EQ(receipt.tag, 5U);
  EXPECT_TRUE(has_pattern(room.data(), kLarge, 5));
}

TEST_F(Requests, WaitAnyCompletesOnlyTheOneThatIsDoneAlsoOnAnError) {
  std::array<pgas_request, 5> requests{nullptr, post(1), nullptr, post(3), nullptr};
  EXPECT_OK(pgas_recv_nb(channel, previous_pe(), 4, 0, nullptr, 0, &requests[4]));
  for (const size_t tag : {3, 4, 1}) {
    shmem_barrier_all();
    send(tag, 8);
    auto remaining = requests;
    remaining[tag] = nullptr;
    size_t index = 0;
    pgas_receipt receipt{};
    EXPECT_EQ(pgas_wait_any(requests.data(), requests.size(), &index, &receipt),
              tag == 4 ? PGAS_ERR_TRUNCATED : PGAS_OK);
    EXPECT_EQ(index, tag);
    EXPECT_EQ(receipt.tag, tag);
    EXPECT_TRUE(requests == remaining);
  }
}

TEST_F(Requests, ACancelledReceiveLeavesTheMessageToTheNext) {
  std::byte unused = kUntouched;
  pgas_request cancelled = nullptr;
  EXPECT_OK(pgas_recv_nb(channel, PGAS_ANY_PE, 0, 0, &unused, 1, &cancelled));
  pgas_request next = post(0);
  EXPECT_OK(pgas_cancel(&cancelled));
  EXPECT_EQ(cancelled, nullptr);
  shmem_barrier_all();
  send(0, 1);
  EXPECT_EQ(wait(next).bytes, 1U);
  EXPECT_EQ(unused, kUntouched);
}

TEST_F(Requests, SendsAndMatchedReceivesCannotBeCancelled) {
  for (const size_t bytes : {size_t{8}, kLarge}) {
    pgas_request matched = post(0);
    send(0, bytes);
    EXPECT_EQ(pgas_cancel(&sends.back()), PGAS_AGAIN);
    send(1, 0);
    pgas_receipt later{};
    EXPECT_OK(pgas_recv(channel, previous_pe(), 1, 0, nullptr, 0, &later));
    EXPECT_EQ(pgas_cancel(&matched), PGAS_AGAIN);
    EXPECT_EQ(wait(matched).bytes, bytes);
  }
}

}  // namespace
}  // namespace pgas::test
