// A call that is misused returns its error and has no effect.
#include <set>
#include <string>

#include "messages/messaging.h"

#define EXPECT_BAD_ARGUMENT(call) EXPECT_EQ(call, PGAS_ERR_ARGUMENT)

namespace pgas::test {
namespace {

using Statuses = std::vector<pgas_status>;

void must_not_run(const pgas_message*, void*) { ADD_FAILURE() << "a refused message was handled"; }

// Each of these lists has sound arguments, apart from what the caller passes in.
Statuses waiting_calls_on(pgas_channel channel) {
  int id = 0;
  pgas_receipt receipt{};
  return {pgas_progress(channel, 0),
          pgas_am_register(channel, must_not_run, nullptr, nullptr, &id),
          pgas_am_barrier(channel),
          pgas_send(channel, 0, 0, nullptr, 0),
          pgas_recv(channel, 0, 0, 0, nullptr, 0, &receipt),
          pgas_probe(channel, 0, 0, 0, &receipt),
          pgas_channel_close(&channel)};
}

Statuses other_waiting_calls(pgas_request request) {
  pgas_channel opened = nullptr;
  size_t index = 0;
  return {pgas_channel_open(SHMEM_TEAM_WORLD, 0, &opened), pgas_test(&request, nullptr),
          pgas_wait(&request, nullptr), pgas_wait_any(&request, 1, &index, nullptr)};
}

Statuses active_sends(pgas_channel channel, int pe, int id, const void* header = nullptr,
                      size_t header_bytes = 0, const void* payload = nullptr, size_t bytes = 0) {
  pgas_request request = nullptr;
  return {pgas_am_send(channel, pe, id, header, header_bytes, payload, bytes),
          pgas_am_try_send(channel, pe, id, header, header_bytes, payload, bytes),
          pgas_am_send_nb(channel, pe, id, header, header_bytes, payload, bytes, &request)};
}

Statuses tagged_calls(pgas_channel channel, int pe, void* buffer = nullptr, size_t bytes = 0) {
  pgas_request request = nullptr;
  return {pgas_send(channel, pe, 0, buffer, bytes),
          pgas_send_nb(channel, pe, 0, buffer, bytes, &request),
          pgas_recv(channel, pe, 0, 0, buffer, bytes, nullptr),
          pgas_recv_nb(channel, pe, 0, 0, buffer, bytes, &request)};
}

Statuses joined(std::initializer_list<Statuses> lists) {
  Statuses all;
  for (const Statuses& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Statuses calls_on(pgas_channel channel) {
  return joined({waiting_calls_on(channel), active_sends(channel, 0, 0), tagged_calls(channel, 0)});
}

Statuses every_call(pgas_channel channel) {
  pgas_request request = nullptr;
  uint64_t value = 0;
  return joined({calls_on(channel),
                 other_waiting_calls(nullptr),
                 {pgas_cancel(&request), pgas_counter("am.sent", &value)}});
}

testing::AssertionResult are_all(pgas_status expected, const Statuses& statuses) {
  if (statuses == Statuses(statuses.size(), expected)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "they returned " << testing::PrintToString(statuses);
}

// Worked out before main().
const Statuses statuses_before_init = every_call(nullptr);

TEST(Outside, EveryCallIsRefusedBeforeInit) {
  EXPECT_TRUE(are_all(PGAS_ERR_STATE, statuses_before_init));
}

TEST(Outside, EveryCallIsRefusedAfterFinalizeAndOldChannelsAreGoneAfterAnotherInit) {
  int level = thread_level();
  pgas_channel channel = nullptr;
  int id = 0;
  EXPECT_OK(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel));
  EXPECT_OK(pgas_am_register(channel, must_not_run, nullptr, nullptr, &id));
  shmem_finalize();
  EXPECT_TRUE(are_all(PGAS_ERR_STATE, every_call(channel)));
  ASSERT_EQ(shmem_init_thread(level, &level), 0);
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, calls_on(channel)));
}

TEST(Outside, EveryStatusHasATextOfItsOwn) {
  std::set<std::string> texts{""};
  for (pgas_status status = PGAS_ERR_STATE - 1; status <= PGAS_AGAIN; ++status) {
    EXPECT_TRUE(texts.insert(pgas_status_text(status)).second) << status;
  }
}

class Misuse : public testing::Test {
 protected:
  // A message has gone to each PE, because later sends may take a shorter path than the first.
  void SetUp() override {
    EXPECT_OK(pgas_am_register(channel, must_not_run, nullptr, nullptr, &id));
    last_id = channel.add([](const pgas_message&) {});
    for (int pe = 0; pe <= last_pe(); ++pe) channel.send(pe, last_id);
    channel.barrier();
  }

  // The first tagged message is the one sent here, and no receive is in its way.
  void TearDown() override {
    channel.barrier();
    constexpr uint64_t kMarker = 77;
    std::vector<pgas_request> sends(shmem_n_pes());
    for (int pe = 0; pe <= last_pe(); ++pe) {
      EXPECT_OK(pgas_send_nb(channel, pe, kMarker, nullptr, 0, &sends[pe]));
    }
    for (int pe = 0; pe <= last_pe(); ++pe) {
      pgas_receipt receipt{};
      EXPECT_OK(pgas_recv(channel, pe, 0, kAnyTag, nullptr, 0, &receipt));
      EXPECT_EQ(receipt.tag, kMarker);
    }
    wait_all(sends);
  }

  Channel channel;
  int id = -1;
  int last_id = -1;
  std::array<std::byte, PGAS_AM_MAX_HEADER + 1> buffer{};
};

TEST_F(Misuse, ANullOrClosedChannel) {
  Channel closed;
  closed.add([](const pgas_message&) {});
  pgas_channel stale = closed;
  closed.close();
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, calls_on(stale)));
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, calls_on(nullptr)));
}

TEST_F(Misuse, APeOutsideTheTeam) {
  pgas_receipt receipt{};
  for (const int pe : {-2, shmem_n_pes(), INT32_MAX, INT32_MIN}) {
    EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, active_sends(channel, pe, id)));
    EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, tagged_calls(channel, pe)));
    EXPECT_BAD_ARGUMENT(pgas_probe(channel, pe, 0, 0, &receipt));
  }
  pgas_request request = nullptr;
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, active_sends(channel, PGAS_ANY_PE, id)));
  EXPECT_BAD_ARGUMENT(pgas_send(channel, PGAS_ANY_PE, 0, nullptr, 0));
  EXPECT_BAD_ARGUMENT(pgas_send_nb(channel, PGAS_ANY_PE, 0, nullptr, 0, &request));
}

TEST_F(Misuse, AnUnknownHandlerOrABadBuffer) {
  const Rise sent("am.sent");
  void* sound = buffer.data();
  for (const int unknown : {-1, last_id + 1, 4096, INT32_MAX}) {
    EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, active_sends(channel, 0, unknown)));
  }
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, active_sends(channel, 0, id, sound, buffer.size())));
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, active_sends(channel, 0, id, nullptr, 1)));
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, active_sends(channel, 0, id, sound, 8, nullptr, 1)));
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, active_sends(channel, 0, id, sound, 8, sound, SIZE_MAX)));
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, tagged_calls(channel, 0, nullptr, 1)));
  EXPECT_TRUE(are_all(PGAS_ERR_ARGUMENT, tagged_calls(channel, 0, sound, SIZE_MAX)));
  EXPECT_EQ(sent(), 0U);
}

TEST_F(Misuse, ANullPointerWhereOneIsNeeded) {
  pgas_request request = nullptr;
  size_t index = 0;
  uint64_t value = 0;
  EXPECT_BAD_ARGUMENT(pgas_channel_open(SHMEM_TEAM_WORLD, 0, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_channel_close(nullptr));
  EXPECT_BAD_ARGUMENT(pgas_am_register(channel, nullptr, nullptr, nullptr, &id));
  EXPECT_BAD_ARGUMENT(pgas_am_register(channel, must_not_run, nullptr, nullptr, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_am_send_nb(channel, 0, id, nullptr, 0, nullptr, 0, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_send_nb(channel, 0, 0, nullptr, 0, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_recv_nb(channel, 0, 0, kAnyTag, nullptr, 0, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_probe(channel, 0, 0, 0, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_test(nullptr, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_wait(nullptr, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_wait_any(nullptr, 1, &index, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_wait_any(&request, 1, nullptr, nullptr));
  EXPECT_BAD_ARGUMENT(pgas_cancel(nullptr));
  EXPECT_BAD_ARGUMENT(pgas_counter(nullptr, &value));
  EXPECT_BAD_ARGUMENT(pgas_counter("am.sent", nullptr));
}

TEST_F(Misuse, AnUnknownCounter) {
  uint64_t value = 7;
  for (const char* name : {"", "am", "am.sent2"}) EXPECT_BAD_ARGUMENT(pgas_counter(name, &value));
  EXPECT_EQ(value, 7U);
}

TEST_F(Misuse, ABadTeamOrBadFlags) {
  pgas_channel opened = nullptr;
  EXPECT_BAD_ARGUMENT(pgas_channel_open(SHMEM_TEAM_INVALID, 0, &opened));
  EXPECT_BAD_ARGUMENT(pgas_channel_open(SHMEM_TEAM_WORLD, 1U << 31, &opened));
  EXPECT_BAD_ARGUMENT(
      pgas_channel_open(SHMEM_TEAM_WORLD, PGAS_CHANNEL_EXPLICIT | PGAS_CHANNEL_THREAD, &opened));
  if (shmem_n_pes() > 1) {
    const unsigned differing = shmem_my_pe() == 0 ? PGAS_CHANNEL_BATCH : 0;
    EXPECT_BAD_ARGUMENT(pgas_channel_open(SHMEM_TEAM_WORLD, differing, &opened));
  }
  if (thread_level() != SHMEM_THREAD_MULTIPLE) {
    EXPECT_EQ(pgas_channel_open(SHMEM_TEAM_WORLD, PGAS_CHANNEL_THREAD, &opened), PGAS_ERR_STATE);
  }
  EXPECT_EQ(opened, nullptr);
}

TEST_F(Misuse, ACallThatRunsHandlersFromInsideOne) {
  pgas_request pending = nullptr;
  EXPECT_OK(pgas_recv_nb(channel, 0, 1, 0, nullptr, 0, &pending));
  int handled = 0;
  Channel other;
  const int offender = other.add([&](const pgas_message&) {
    EXPECT_TRUE(are_all(PGAS_ERR_STATE, waiting_calls_on(other)));
    EXPECT_TRUE(are_all(PGAS_ERR_STATE, waiting_calls_on(channel)));
    EXPECT_TRUE(are_all(PGAS_ERR_STATE, other_waiting_calls(pending)));
    ++handled;
  });
  other.send(next_pe(), offender);
  other.send(next_pe(), offender, 0, pattern(0), kLarge);
  other.barrier();
  EXPECT_EQ(handled, 2);
  EXPECT_OK(pgas_cancel(&pending));
}

}  // namespace
}  // namespace pgas::test
