// Payloads from and into every kind of memory.
#include <cstdlib>
#include <cstring>

#include "messages/messaging.h"
#include "messages/pages.h"

namespace pgas::test {
namespace {

// Lets a job run this whole program as if its host forbade reading other processes.
class HostPolicy : public testing::Environment {
  void SetUp() override {
    if (std::getenv("TEST_FORBID_PROCESS_VM_READV") != nullptr) forbid_process_vm_readv();
  }
};
const testing::Environment* const host_policy = testing::AddGlobalTestEnvironment(new HostPolicy);

// Sends to the next PE, as an active and as a tagged message. `dest` has a byte to spare.
void expect_delivery(const void* source, std::byte* dest, size_t bytes, const void* expected) {
  const auto check_and_wipe = [&] {
    EXPECT_EQ(std::memcmp(dest, expected, bytes), 0);
    EXPECT_EQ(dest[bytes], kUntouched);
    std::fill_n(dest, bytes, kUntouched);
  };
  std::fill_n(dest, bytes + 1, kUntouched);
  Channel channel;
  const int id = channel.add([](const pgas_message&) {}, [&](const pgas_message&) { return dest; });
  channel.send(next_pe(), id, 0, source, bytes);
  channel.barrier();
  check_and_wipe();

  pgas_request request = nullptr;
  EXPECT_OK(pgas_recv_nb(channel, previous_pe(), 0, 0, dest, bytes, &request));
  EXPECT_OK(pgas_send(channel, next_pe(), 0, source, bytes));
  EXPECT_OK(pgas_wait(&request, nullptr));
  check_and_wipe();
}

TEST(Payload, TravelsBetweenHeapGlobalStackAndMallocMemory) {
  constexpr size_t kHalf = kLarge + 8;
  const Symmetric<std::byte> heap(Memory::kHeap, 2 * kHalf);
  const Symmetric<std::byte> global(Memory::kStatic, 2 * kHalf);
  std::array<std::byte, 2 * kHalf> stack{};
  std::vector<std::byte> allocated(2 * kHalf);
  const std::array areas{heap.data(), global.data(), stack.data(), allocated.data()};
  for (size_t from = 0; from < areas.size(); ++from) {
    // PEs send from different offsets, so a reader cannot go by its own.
    std::byte* source = areas[from] + shmem_my_pe() % 8;
    std::memcpy(source, pattern(shmem_my_pe() + from), kLarge);
    for (size_t to = 0; to < areas.size(); ++to) {
      SCOPED_TRACE(testing::Message() << "from area " << from << " to area " << to);
      for (const size_t bytes : {size_t{33}, kLarge}) {
        expect_delivery(source, areas[to] + kHalf, bytes, pattern(previous_pe() + from));
      }
    }
  }
}

TEST(Payload, MayBeSeveralFragmentsLong) {
  constexpr size_t kBytes = (size_t{1} << 20) + 1;
  std::vector<std::byte> dest(kBytes + 1);
  expect_delivery(pattern(shmem_my_pe()), dest.data(), kBytes, pattern(previous_pe()));
  for_each_memory([&](Memory memory) {
    const Block source(memory, kBytes);
    std::memcpy(source.data(), pattern(shmem_my_pe()), kBytes);
    expect_delivery(source.data(), dest.data(), kBytes, pattern(previous_pe()));
  });
}

TEST(Payload, MayBeInAReadOnlyMapping) {
  const Pages pages(kLarge);
  std::memcpy(pages.end() - kLarge, pattern(shmem_my_pe()), kLarge);
  pages.make_read_only();
  std::vector<std::byte> dest(kLarge + 1);
  for (const size_t bytes : {size_t{1}, size_t{33}, kLarge}) {
    expect_delivery(pages.end() - bytes, dest.data(), bytes,
                    pattern(previous_pe()) + kLarge - bytes);
  }
}

TEST(Payload, MayBeAConstant) {
  static constexpr std::array<int, kLarge> kConstant{2, 3, 5, 7, 11};
  std::vector<std::byte> dest(sizeof kConstant + 1);
  expect_delivery(&kConstant, dest.data(), sizeof kConstant, &kConstant);
}

TEST(Payload, AConstantThatHoldsAnAddressArrivesAsItsSenderHasIt) {
  static int anchor = 0;
  static constexpr std::array<int*, kLarge> kAddresses{&anchor};
  const Symmetric<uint64_t> senders_address(Memory::kHeap);
  shmem_uint64_p(senders_address.data(), reinterpret_cast<uintptr_t>(&anchor), next_pe());
  shmem_barrier_all();
  std::vector<uintptr_t> expected(kLarge);
  expected[0] = senders_address[0];
  std::vector<std::byte> dest(sizeof kAddresses + 1);
  expect_delivery(&kAddresses, dest.data(), sizeof kAddresses, expected.data());
}

}  // namespace
}  // namespace pgas::test
