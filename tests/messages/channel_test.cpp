// Channels: their privacy, their teams, and how they end.
#include <optional>

#include "messages/messaging.h"

namespace pgas::test {
namespace {

TEST(Channels, CannotSeeEachOthersTraffic) {
  for (const unsigned flags : kFlagsWithoutThread) {
    Channel first;
    Channel second(flags);
    Stream on_first(first);
    Stream on_second(second);
    for (int i = 0; i < 200; ++i) {
      on_first.send(next_pe(), 8);
      if (i % 2 == 0) on_second.send(next_pe(), 24);
    }
    pgas_request eavesdropper = nullptr;
    EXPECT_OK(pgas_recv_nb(second, PGAS_ANY_PE, 0, kAnyTag, nullptr, 0, &eavesdropper));
    pgas_request send = nullptr;
    EXPECT_OK(pgas_send_nb(first, next_pe(), 0, nullptr, 0, &send));
    pgas_receipt receipt = await_message(first, previous_pe(), 0);
    EXPECT_EQ(pgas_probe(second, PGAS_ANY_PE, 0, kAnyTag, &receipt), PGAS_AGAIN);
    EXPECT_OK(pgas_cancel(&eavesdropper));
    EXPECT_OK(pgas_recv(first, previous_pe(), 0, 0, nullptr, 0, nullptr));
    EXPECT_OK(pgas_wait(&send, nullptr));
    first.barrier();
    second.barrier();
    EXPECT_EQ(on_first.received_from(previous_pe()), 200);
    EXPECT_EQ(on_second.received_from(previous_pe()), 100);
  }
}

void expect_numbering(Channel& channel, Members members) {
  const int rank = members.rank_of(shmem_my_pe());
  const int next = (rank + 1) % members.size;
  const int previous = (rank + members.size - 1) % members.size;
  int handled = 0;
  const int id = channel.add([&](const pgas_message& message) {
    EXPECT_EQ(message.source, previous);
    EXPECT_EQ(number_in(message), static_cast<uint64_t>(members.pe(previous)));
    EXPECT_TRUE(has_pattern(message.payload, message.bytes, previous));
    ++handled;
  });
  EXPECT_EQ(pgas_am_send(channel, members.size, id, nullptr, 0, nullptr, 0), PGAS_ERR_ARGUMENT);
  for (const size_t bytes : {size_t{8}, size_t{8}, kLarge}) {
    channel.send(next, id, shmem_my_pe(), pattern(rank), bytes);
    std::vector<std::byte> room(bytes);
    pgas_request request = nullptr;
    pgas_receipt receipt{};
    EXPECT_OK(pgas_recv_nb(channel, previous, 0, kAnyTag, room.data(), bytes, &request));
    EXPECT_OK(pgas_send(channel, next, shmem_my_pe(), pattern(rank), bytes));
    EXPECT_OK(pgas_wait(&request, &receipt));
    EXPECT_EQ(receipt.source, previous);
    EXPECT_EQ(receipt.tag, static_cast<uint64_t>(members.pe(previous)));
    EXPECT_TRUE(has_pattern(room.data(), bytes, previous));
  }
  channel.barrier();
  EXPECT_EQ(handled, 3);
}

TEST(Channels, NumberPesAsTheirTeamDoesAlsoAfterItIsDestroyed) {
  for (const Members members : {Members::reversed(), Members::every_other()}) {
    std::optional<Team> team(members);
    std::optional<Channel> channel;
    if (team->get() != SHMEM_TEAM_INVALID) channel.emplace(0, team->get());
    if (channel) expect_numbering(*channel, members);
    team.reset();
    const Team successor(Members::all());
    if (channel) expect_numbering(*channel, members);
  }
}

// Leaves active messages in flight, whose handlers send more.
class Traffic {
 public:
  static constexpr int kMessages = 200;

  Traffic(Channel& first, Channel& second)
      : relayed_(second), direct_(first, [this](const pgas_message& message) {
          relayed_.send(next_pe(), message.bytes);
        }) {
    for (int i = 0; i < kMessages; ++i) direct_.send(next_pe(), i % 50 == 49 ? kLarge : 40);
  }

  [[nodiscard]] int arrived() const { return relayed_.received_from(previous_pe()); }

 private:
  Stream relayed_;
  Stream direct_;
};

TEST(Close, HandlesWhatIsInFlightFirst) {
  for (const unsigned flags : kFlagsWithoutThread) {
    Channel channel(flags);
    const Traffic traffic(channel, channel);
    channel.close();
    EXPECT_EQ(traffic.arrived(), Traffic::kMessages);
  }
}

TEST(Close, EndsUnmatchedRequestsAndLeavesNothingToTheNextChannel) {
  std::vector<pgas_request> sends(2);
  pgas_request receive = nullptr;
  Channel channel;
  EXPECT_OK(pgas_send_nb(channel, next_pe(), 0, pattern(0), 8, &sends[0]));
  EXPECT_OK(pgas_send_nb(channel, next_pe(), 0, pattern(0), kLarge, &sends[1]));
  EXPECT_OK(pgas_recv_nb(channel, PGAS_ANY_PE, 1, 0, nullptr, 0, &receive));
  channel.close();
  wait_all(sends);
  EXPECT_EQ(pgas_wait(&receive, nullptr), PGAS_ERR_STATE);
  EXPECT_EQ(receive, nullptr);

  const Channel successor;
  successor.barrier();
  pgas_receipt receipt{};
  EXPECT_EQ(pgas_probe(successor, PGAS_ANY_PE, 0, kAnyTag, &receipt), PGAS_AGAIN);
}

TEST(Close, LetsMatchedPayloadsFinish) {
  std::vector<std::byte> room(kLongestPattern / 8);
  std::vector<pgas_request> requests(2);
  Channel channel;
  EXPECT_OK(pgas_recv_nb(channel, previous_pe(), 0, 0, room.data(), room.size(), &requests[0]));
  EXPECT_OK(pgas_send_nb(channel, next_pe(), 0, pattern(0), room.size(), &requests[1]));
  channel.close();
  wait_all(requests);
  EXPECT_TRUE(has_pattern(room.data(), room.size(), 0));
}

void restart_library() {
  int level = thread_level();
  shmem_finalize();
  ASSERT_EQ(shmem_init_thread(level, &level), 0);
}

TEST(Finalize, HandlesWhatIsInFlightAlsoFromOneChannelToAnother) {
  for (const unsigned flags : kFlagsWithoutThread) {
    Channel older(flags);
    Channel newer(flags);
    const Traffic traffic(newer, older);
    std::array<pgas_request, 2> abandoned{};
    EXPECT_OK(pgas_send_nb(older, next_pe(), 0, pattern(0), kLarge, &abandoned[0]));
    EXPECT_OK(pgas_recv_nb(older, PGAS_ANY_PE, 1, 0, nullptr, 0, &abandoned[1]));
    older.leave_to_finalize();
    newer.leave_to_finalize();
    restart_library();
    EXPECT_EQ(traffic.arrived(), Traffic::kMessages);
    EXPECT_EQ(counter("am.sent") + counter("am.peers"), 0U);
  }
}

TEST(Finalize, ClosesAChannelThatSomePesKnowNothingOf) {
  restart_library();
  const Members members = Members::every_other();
  const int rank = members.rank_of(shmem_my_pe());
  int handled = 0;
  std::optional<Channel> channel;
  if (const Team team(members); rank >= 0) channel.emplace(PGAS_CHANNEL_EXPLICIT, team.get());
  if (channel) {
    channel->send((rank + 1) % members.size, channel->add([&](const pgas_message&) { ++handled; }));
    channel->leave_to_finalize();
  }
  restart_library();
  EXPECT_EQ(handled, channel ? 1 : 0);
}

TEST(Finalize, LeavesChannelsOpenUnlessItIsTheOutermost) {
  Channel channel;
  Stream stream(channel);
  int level = thread_level();
  ASSERT_EQ(shmem_init_thread(level, &level), 0);
  shmem_finalize();
  stream.send(next_pe());
  channel.barrier();
  EXPECT_EQ(stream.received_from(previous_pe()), 1);
}

}  // namespace
}  // namespace pgas::test
