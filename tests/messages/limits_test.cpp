// The limits of the library and of its host. Each suite runs in a job of its own.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "messages/messaging.h"
#include "messages/pages.h"

namespace pgas::test {
namespace {

TEST(Limits, AChannelTakes4096HandlersAndRefusesTheNext) {
  constexpr size_t kMost = 4096;
  std::vector<int> ids;
  std::vector<int> runs(kMost);
  Channel channel;
  ids.reserve(kMost);
  for (int& count : runs) ids.push_back(channel.add([&count](const pgas_message&) { ++count; }));

  int id = -1;
  const pgas_handler refused = [](const pgas_message*, void*) { ADD_FAILURE(); };
  EXPECT_EQ(pgas_am_register(channel, refused, nullptr, nullptr, &id), PGAS_ERR_MEMORY);
  EXPECT_EQ(id, -1);
  for (const int each : ids) channel.send(next_pe(), each);
  channel.barrier();
  EXPECT_EQ(runs, std::vector<int>(kMost, 1));
}

TEST(Limits, RunningOutOfChannelsIsAnErrorThatClosingOneCures) {
  std::vector<pgas_channel> channels;
  pgas_channel opened = nullptr;
  pgas_status status = PGAS_OK;
  while ((status = pgas_channel_open(SHMEM_TEAM_WORLD, 0, &opened)) == PGAS_OK) {
    channels.push_back(opened);
  }
  EXPECT_EQ(status, PGAS_ERR_MEMORY);
  ASSERT_FALSE(channels.empty());
  EXPECT_OK(pgas_channel_close(&channels.back()));
  {
    Channel channel;
    Stream stream(channel);
    stream.send(next_pe());
    channel.barrier();
    EXPECT_EQ(stream.received_from(previous_pe()), 1);
  }
  channels.pop_back();
  for (pgas_channel& channel : channels) EXPECT_OK(pgas_channel_close(&channel));
}

TEST(Limits, ThousandsOfLargeSendsCanBeReceivedInReverseOrder) {
  const auto messages = sized<uint64_t>(5000);
  const Channel channel;
  const Rise fins("am.fins_sent");
  std::vector<pgas_request> sends(messages);
  for (uint64_t tag = 0; tag < messages; ++tag) {
    EXPECT_OK(pgas_send_nb(channel, next_pe(), tag, pattern(tag), kLarge, &sends[tag]));
  }
  std::vector<std::byte> room(kLarge);
  for (uint64_t tag = messages; tag-- > 0;) {
    EXPECT_OK(pgas_recv(channel, previous_pe(), tag, 0, room.data(), kLarge, nullptr));
    EXPECT_TRUE(has_pattern(room.data(), kLarge, tag));
  }
  wait_all(sends);
  EXPECT_EQ(fins(), messages);
}

TEST(ForbiddenReads, PrivatePayloadsComeThroughTheMailbox) {
  forbid_process_vm_readv();
  Channel channel;
  Stream stream(channel);
  stream.send(next_pe(), kLongestPattern);
  stream.send(next_pe(), 8);
  stream.send(next_pe(), kLarge);
  channel.barrier();
  EXPECT_EQ(stream.received_from(previous_pe()), 3);
  EXPECT_EQ(counter("am.pipelined_copies"), 2U);

  for (const size_t room : {2 * kLarge, kLarge, kLarge - 1, size_t{1}}) {
    const Rise copies("am.pipelined_copies");
    const Rise fins("am.fins_sent");
    const size_t kept = std::min(room, kLarge);
    std::vector<std::byte> dest(2 * kLarge, kUntouched);
    pgas_request send = nullptr;
    EXPECT_OK(pgas_send_nb(channel, next_pe(), 0, pattern(room), kLarge, &send));
    EXPECT_EQ(pgas_recv(channel, previous_pe(), 0, 0, dest.data(), room, nullptr),
              room < kLarge ? PGAS_ERR_TRUNCATED : PGAS_OK);
    EXPECT_OK(pgas_wait(&send, nullptr));
    EXPECT_TRUE(has_pattern(dest.data(), kept, room));
    EXPECT_TRUE(is_untouched(&dest[kept], dest.size() - kept));
    EXPECT_EQ(copies(), 1U);
    EXPECT_EQ(fins(), 1U);
  }
}

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kGiB = size_t{1} << 30;
constexpr size_t kHuge = 4 * kGiB + 3 * kMiB + 1;

// The parts of the payload that are checked: its ends, and where 32-bit offsets would wrap.
constexpr size_t kWindowBytes = 2 * kMiB;
constexpr std::array<size_t, 4> kWindows{0, 2 * kGiB - kMiB, 4 * kGiB - kMiB, 4 * kGiB + kMiB};

// Makes all but the windows and the end share a little memory.
void alias_between_windows(std::byte* start) {
  const int file = memfd_create("aliased", 0);
  ASSERT_EQ(ftruncate(file, kMiB), 0);
  for (size_t i = 0; i + 1 < kWindows.size(); ++i) {
    for (size_t offset = kWindows[i] + kWindowBytes; offset < kWindows[i + 1]; offset += kMiB) {
      ASSERT_NE(mmap(start + offset, kMiB, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0),
                MAP_FAILED);
    }
  }
  close(file);
}

TEST(HugePayload, MoreThan4GiBArriveAsATaggedAndAsAnActiveMessage) {
  constexpr std::byte kLastByte{0x5a};
  const Pages pages(kHuge + 1);
  std::byte* payload = pages.begin();
  alias_between_windows(payload);
  const auto check_and_wipe = [&](size_t bytes) {
    EXPECT_EQ(bytes, kHuge);
    for (const size_t window : kWindows) {
      EXPECT_TRUE(has_pattern(payload + window, kWindowBytes, window)) << "at " << window;
      std::memset(payload + window, 0, kWindowBytes);
    }
    EXPECT_EQ(std::exchange(payload[kHuge - 1], {}), kLastByte);
    EXPECT_EQ(payload[kHuge], std::byte{});
  };
  Channel channel;
  const int id = channel.add([&](const pgas_message& message) { check_and_wipe(message.bytes); },
                             [&](const pgas_message&) { return payload; });

  if (shmem_my_pe() == 1) {
    for (const size_t window : kWindows)
      std::memcpy(payload + window, pattern(window), kWindowBytes);
    payload[kHuge - 1] = payload[kHuge] = kLastByte;
    EXPECT_OK(pgas_send(channel, 0, 0, payload, kHuge));
    shmem_barrier_all();
    channel.send(0, id, 0, payload, kHuge);
  } else {
    pgas_receipt receipt{};
    EXPECT_OK(pgas_recv(channel, 1, 0, 0, payload, kHuge + 1, &receipt));
    check_and_wipe(receipt.bytes);
    shmem_barrier_all();
  }
  channel.barrier();
  EXPECT_EQ(counter("am.handled"), shmem_my_pe() == 0 ? 1U : 0U);
  EXPECT_EQ(counter("am.fins_sent"), shmem_my_pe() == 0 ? 2U : 0U);
}

// CMakeLists.txt checks what the job says as it ends.
TEST(Fatal, BarrierInAHandlerEndsTheJob) {
  Channel channel;
  const int id = channel.add([](const pgas_message&) {
    shmem_barrier_all();
    ADD_FAILURE() << "the barrier returned";
  });
  if (shmem_my_pe() == 0) channel.send(last_pe(), id);
  channel.barrier();
  ADD_FAILURE() << "the job went on";
}

}  // namespace
}  // namespace pgas::test
