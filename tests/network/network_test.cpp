// What only a job of several nodes can show.
#include <gtest/gtest.h>
#include <pgas/am.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <deque>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "support/job.h"

namespace pgas::test {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr long kSeven = 7;

uint64_t counter(const char* name) {
  uint64_t count = 0;
  EXPECT_EQ(pgas_counter(name, &count), PGAS_OK);
  return count;
}

uint64_t connections() { return counter("net.connections"); }

int distant_pe() { return (shmem_my_pe() + 2) % shmem_n_pes(); }

// This comes first, as every test ends with a barrier.
TEST(Connections, AreMadeOnlyBetweenPesThatTalk) {
  static int word;
  const int last = shmem_n_pes() - 1;
  if (shmem_my_pe() == 0) {
    // Nobody else goes on before this put.
    EXPECT_EQ(connections(), 0U);
    shmem_int_atomic_set(&word, 1, last);
    shmem_quiet();
    EXPECT_EQ(connections(), 1U);
    for (int pe = 1; pe < last; ++pe) shmem_int_atomic_set(&word, 1, pe);
  } else {
    shmem_int_wait_until(&word, SHMEM_CMP_EQ, 1);
    // A node's first PE may have been called for the next barrier already.
    if (shmem_my_pe() % 2 == 1) {
      EXPECT_LE(connections(), shmem_my_pe() == 1 ? 0U : 1U);
    }
  }
}

TEST(Connections, AreOneForEachPairEvenIfAllCallAtOnce) {
  const Symmetric<int> word(Memory::kHeap);
  for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_int_atomic_inc(word.data(), pe);
  shmem_barrier_all();
  EXPECT_EQ(word[0], shmem_n_pes());
  // With 64-bit atomics on the adapter there may also be some to neighbours, but none were used.
  EXPECT_EQ(connections(),
            static_cast<uint64_t>(shmem_n_pes() - shmem_team_n_pes(SHMEM_TEAM_SHARED)));
}

// PE 0 itself, its neighbour and PEs of other nodes all add to its word, for as long as any does.
template <class T>
void expect_exact_sum(Memory memory) {
  constexpr T kLeast = 100;
  const Symmetric<T> sum(memory);
  const Symmetric<int> finished(memory);
  const Symmetric<T> added(memory);
  do {
    added[0] % 2 == 0 ? shmem_atomic_add(sum.data(), 1, 0)
                      : void(shmem_atomic_fetch_inc(sum.data(), 0));
    if (++added[0] == kLeast) shmem_atomic_inc(finished.data(), 0);
  } while (added[0] < kLeast || shmem_atomic_fetch(finished.data(), 0) < shmem_n_pes());
  shmem_barrier_all();
  shmem_sum_reduce(SHMEM_TEAM_WORLD, added.data(), added.data(), 1);
  EXPECT_EQ(shmem_atomic_fetch(sum.data(), 0), added[0]);
}

TEST(Atomics, FromSelfNeighboursAndOtherNodesGiveTheExactSum) {
  for_each_memory([](Memory memory) {
    expect_exact_sum<uint32_t>(memory);
    expect_exact_sum<uint64_t>(memory);
  });
}

TEST(Fetch, ReadsAZeroFromEveryPe) {
  static long zero = 0;
  for (int pe = 0; pe < shmem_n_pes(); ++pe) EXPECT_EQ(shmem_long_atomic_fetch(&zero, pe), 0);
}

TEST(Atomics, AreNotOvertakenByAPutAfterAFence) {
  const Symmetric<long> sum(Memory::kHeap);
  const Symmetric<long> round(Memory::kHeap);
  for (long i = 1; i <= 20; ++i) {
    shmem_long_atomic_add(sum.data(), 1, next_pe());
    shmem_fence();
    shmem_long_p(round.data(), i, next_pe());
    shmem_long_wait_until(round.data(), SHMEM_CMP_GE, i);
    EXPECT_TRUE(shmem_long_test(sum.data(), SHMEM_CMP_GE, i));
  }
}

// Larger than the heap's first chunks together, and than Soft-RoCE's longest message.
TEST(Transfers, SplitAtChunkEdgesAndAtTheLongestMessage) {
  constexpr size_t kWords = 26 * kMiB / sizeof(uint32_t);
  constexpr size_t kSkipped = 7 * kMiB / sizeof(uint32_t);
  const Block block(Memory::kHeap, kWords * sizeof(uint32_t));
  uint32_t* words = static_cast<uint32_t*>(block.data()) + kSkipped;
  std::vector<uint32_t> expected(kWords - kSkipped);
  std::iota(expected.begin(), expected.end(), 1);
  if (shmem_my_pe() == 0) shmem_uint32_put(words, expected.data(), expected.size(), distant_pe());
  shmem_barrier_all();
  if (shmem_my_pe() == 2) {
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), words));
  }
}

TEST(Transfers, TakeAReadOnlySourceOfAnySize) {
  const Symmetric<char> dest(Memory::kHeap, kMiB);
  auto* source = static_cast<char*>(
      mmap(nullptr, kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(source, MAP_FAILED);
  for (size_t i = 0; i < kMiB; ++i) source[i] = static_cast<char>(i % 251 + 1);
  ASSERT_EQ(mprotect(source, kMiB, PROT_READ), 0);
  for (const size_t bytes : {size_t{8}, size_t{5000}, size_t{50'000}, kMiB}) {
    shmem_putmem(dest.data(), source, bytes, distant_pe());
    shmem_barrier_all();
    EXPECT_TRUE(std::equal(source, source + bytes, dest.data())) << bytes;
    shmem_barrier_all();
  }
  munmap(source, kMiB);
}

TEST(Transfers, OfThousandsOfWordsNeverOverfillAQueue) {
  std::vector<int> expected(2000);
  std::iota(expected.begin(), expected.end(), 1);
  const Symmetric<int> dest(Memory::kHeap, expected.size());
  for (size_t i = 0; shmem_my_pe() == 0 && i < expected.size(); ++i) {
    shmem_int_p(&dest[i], expected[i], distant_pe());
  }
  shmem_barrier_all();
  if (shmem_my_pe() == 2) {
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), dest.data()));
  }
}

// Between nodes they go in pieces, of which the last is short.
TEST(Collectives, OfSeveralMebibytesAreRightInEveryElement) {
  const size_t count = sized(4 * kMiB) / sizeof(long) + 3;
  const Symmetric<long> values(Memory::kHeap, count);
  const auto expect_after = [&](auto collective, long addends) {
    std::iota(values.data(), values.data() + count, 1);
    collective(SHMEM_TEAM_WORLD, values.data(), values.data(), count);
    size_t right = 0;
    while (right < count && values[right] == static_cast<long>(right + 1) * addends) ++right;
    EXPECT_EQ(right, count);
  };
  expect_after(shmem_long_sum_reduce, shmem_n_pes());
  expect_after(shmem_long_sum_inscan, shmem_my_pe() + 1);
  expect_after(shmem_long_sum_exscan, shmem_my_pe());
}

// Without a read the sender would have to send pieces, and it makes no call until the receiver is
// done.
TEST(Rendezvous, ReadsPrivateMemoryWhileItsSenderComputes) {
  const Symmetric<int> received(Memory::kHeap);
  std::vector<uint32_t> expected(100'000);
  std::iota(expected.begin(), expected.end(), 1);
  const size_t bytes = expected.size() * sizeof(uint32_t);
  pgas_channel channel = nullptr;
  ASSERT_EQ(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel), PGAS_OK);
  if (shmem_my_pe() == 0) {
    pgas_request request = nullptr;
    ASSERT_EQ(pgas_send_nb(channel, 2, 7, expected.data(), bytes, &request), PGAS_OK);
    while (__atomic_load_n(received.data(), __ATOMIC_ACQUIRE) == 0) {
    }
    ASSERT_EQ(pgas_wait(&request, nullptr), PGAS_OK);
  } else if (shmem_my_pe() == 2) {
    std::vector<uint32_t> found(expected.size());
    ASSERT_EQ(pgas_recv(channel, 0, 7, 0, found.data(), bytes, nullptr), PGAS_OK);
    EXPECT_EQ(found, expected);
    shmem_int_p(received.data(), 1, 0);
  }
  ASSERT_EQ(pgas_channel_close(&channel), PGAS_OK);
}

// Where the two take different paths, the second is the faster.
TEST(Transfers, AreNotOvertakenByASignalOrAPutAfterAFence) {
  for_each_memory([](Memory memory) {
    const Symmetric<long> data(memory, 4000);
    const Symmetric<uint64_t> signal(other_than(memory));
    for (uint64_t round = 1; round <= 6; ++round) {
      const std::vector<long> values(4000, static_cast<long>(round));
      shmem_long_put_nbi(data.data(), values.data(), values.size(), distant_pe());
      shmem_fence();
      round % 2 == 0 ? shmem_signal_set(signal.data(), round, distant_pe())
                     : shmem_uint64_p(signal.data(), round, distant_pe());
      shmem_uint64_wait_until(signal.data(), SHMEM_CMP_EQ, round);
      EXPECT_TRUE(std::ranges::equal(values, std::span(data.data(), values.size())));
      shmem_barrier_all();
    }
  });
}

// A word of 32 bits needs its target's CPU on every transport.
TEST(Quiet, DoesNotWaitForAStoppedPeOutsideItsScope) {
  const Symmetric<pid_t> pid(Memory::kHeap, 1, getpid());
  const Symmetric<int> word(Memory::kHeap);
  if (shmem_my_pe() != 0) return shmem_int_wait_until(word.data(), SHMEM_CMP_NE, 0);
  const pid_t stopped = shmem_g(pid.data(), 3);
  std::atomic<bool> passed = false;
  std::atomic<bool> continued = false;
  const Context context;
  stop(stopped);
  const std::jthread waker([&] {
    eventually([&] { return passed.load(); });
    continued = true;
    kill(stopped, SIGCONT);
  });
  shmem_ctx_int_atomic_inc(context.get(), word.data(), 3);
  shmem_int_atomic_inc(word.data(), 2);
  shmem_quiet();
  const int running = 4;
  shmem_ctx_int_atomic_inc(context.get(), word.data(), running);
  shmem_ctx_pe_quiet(context.get(), &running, 1);
  EXPECT_FALSE(continued);
  passed = true;
  shmem_int_atomic_inc(word.data(), 1);
  shmem_ctx_quiet(context.get());
  EXPECT_TRUE(continued);
}

class BatchSession {
 public:
  BatchSession() {
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
  }
  BatchSession(const BatchSession&) = delete;
  BatchSession& operator=(const BatchSession&) = delete;
  ~BatchSession() { shmem_ctx_session_stop(SHMEM_CTX_DEFAULT); }
};

bool adapter_does_atomics() {
  const char* choice = std::getenv("PGAS_ATOMICS");
  return choice != nullptr && std::string_view(choice) == "nic";
}

TEST(Atomics, InASessionArePackedUnlessTheAdapterPerformsThem) {
  constexpr int kUpdates = 500;
  const Symmetric<int> narrow(Memory::kStatic);
  const Symmetric<long> wide(Memory::kHeap);
  const uint64_t before = counter("net.bundle_records");
  {
    const BatchSession session;
    for (int i = 0; i < kUpdates; ++i) {
      shmem_int_atomic_add(narrow.data(), -3, 0);
      shmem_long_atomic_add(wide.data(), 1L << 40, 0);
    }
  }
  shmem_barrier_all();
  EXPECT_EQ(shmem_int_g(narrow.data(), 0), -3 * kUpdates * shmem_n_pes());
  EXPECT_EQ(shmem_long_g(wide.data(), 0), (1L << 40) * kUpdates * shmem_n_pes());
  const bool packed = !adapter_does_atomics() && shmem_ptr(wide.data(), 0) == nullptr;
  EXPECT_EQ(counter("net.bundle_records") - before, packed ? 2U * kUpdates : 0U);
}

// Repeats `operation` until a pack has had several of them, and returns how often it did.
long repeat_until_packed(const std::function<void(long)>& operation) {
  const auto excess = [] { return counter("net.bundle_records") - counter("net.bundles"); };
  long count = 0;
  for (const uint64_t before = excess(); excess() == before;) {
    for (int i = 0; i < 100; ++i) operation(count++);
  }
  return count;
}

TEST(Bursts, OfEveryKindArePackedWithNoSession) {
  const Symmetric<long> word(Memory::kHeap, 1, 0);
  const Symmetric<uint64_t> signal(Memory::kStatic, 1, 0);
  if (shmem_my_pe() != 0) return;
  const int pe = distant_pe();
  long total = repeat_until_packed([&](long) { shmem_long_atomic_inc(word.data(), pe); });
  shmem_quiet();

  std::deque<long> found;
  repeat_until_packed([&](long) { shmem_long_get_nbi(&found.emplace_back(), word.data(), 1, pe); });
  shmem_quiet();
  EXPECT_EQ(std::ranges::count(found, total), std::ssize(found));

  found.clear();
  repeat_until_packed(
      [&](long) { shmem_long_atomic_fetch_inc_nbi(&found.emplace_back(), word.data(), pe); });
  shmem_quiet();
  std::ranges::sort(found);
  EXPECT_TRUE(std::ranges::all_of(found, [&](long it) { return it == total++; }));

  total = repeat_until_packed([&](long i) { shmem_fence(), shmem_long_p(word.data(), i, pe); });
  shmem_quiet();
  EXPECT_EQ(shmem_long_g(word.data(), pe), total - 1);

  total = repeat_until_packed([&](long) {
    shmem_long_put_signal_nbi(word.data(), &kSeven, 1, signal.data(), 1, SHMEM_SIGNAL_ADD, pe);
  });
  shmem_quiet();
  EXPECT_EQ(shmem_uint64_g(signal.data(), pe), static_cast<uint64_t>(total));
  EXPECT_EQ(shmem_long_g(word.data(), pe), kSeven);
}

TEST(Bursts, ArriveThoughNeitherSideCallsAgain) {
  const Symmetric<int> data(Memory::kHeap, 1, 0);
  const Symmetric<int> flag(Memory::kHeap, 1, 0);
  const auto send = [&](int pe) {
    repeat_until_packed([&](long) { shmem_int_p(data.data(), 1, pe); });
    shmem_fence();
    shmem_int_p(flag.data(), 1, pe);
  };
  if (shmem_my_pe() != 0 && shmem_my_pe() != 2) return;
  if (shmem_my_pe() == 0) send(2);
  EXPECT_TRUE(eventually([&] { return __atomic_load_n(flag.data(), __ATOMIC_ACQUIRE) != 0; }));
  if (shmem_my_pe() == 2) send(0);
}

TEST(Sessions, KeepFencesBetweenPackedAndLargePuts) {
  const Symmetric<char> bytes(Memory::kHeap, 3000);
  const BatchSession session;
  std::string expected(3000, 'b');
  shmem_putmem(&bytes[0], "aaaaa", 5, distant_pe());
  shmem_fence();
  shmem_putmem(&bytes[0], expected.data(), expected.size(), distant_pe());
  shmem_fence();
  shmem_putmem(&bytes[1], "ccc", 3, distant_pe());
  shmem_barrier_all();
  EXPECT_EQ(std::string(bytes.data(), expected.size()), expected.replace(1, 3, "ccc"));
}

TEST(Sessions, DeliverAnUpdateEvenIfItsSenderMakesNoFurtherCall) {
  const Symmetric<int> arrived(Memory::kHeap);
  const BatchSession session;
  // It goes round all PEs, none of which calls again until PE 0 has it back.
  const int me = shmem_my_pe();
  if (me == 0) shmem_int_p(arrived.data(), 1, distant_pe());
  const auto found = [&] { return __atomic_load_n(arrived.data(), __ATOMIC_ACQUIRE); };
  EXPECT_TRUE(eventually([&] { return found() != 0; }));
  if (me != 0) shmem_int_p(arrived.data(), 1, distant_pe());
  for (int pe = 1; me == 0 && pe < shmem_n_pes(); ++pe) shmem_int_p(arrived.data(), 2, pe);
  EXPECT_TRUE(eventually([&] { return me == 0 || found() == 2; }));
}

// With a short receive queue, which only the target's service thread can refill.
TEST(Flood, AtAComputingPeDoesNotStallPutsToIt) {
  constexpr int kMessages = 300;
  const Symmetric<int> go_on(Memory::kHeap);
  int handled = 0;
  int id = 0;
  pgas_channel channel = nullptr;
  ASSERT_EQ(pgas_channel_open(SHMEM_TEAM_WORLD, PGAS_CHANNEL_EXPLICIT, &channel), PGAS_OK);
  const auto count = [](const pgas_message*, void* total) { ++*static_cast<int*>(total); };
  ASSERT_EQ(pgas_am_register(channel, count, nullptr, &handled, &id), PGAS_OK);
  if (shmem_my_pe() == 0) {
    for (int i = 0; i < kMessages; ++i) {
      ASSERT_EQ(pgas_am_send(channel, distant_pe(), id, nullptr, 0, &i, sizeof i), PGAS_OK);
    }
    shmem_int_p(go_on.data(), 1, distant_pe());
  }
  while (shmem_my_pe() == 2 && __atomic_load_n(go_on.data(), __ATOMIC_ACQUIRE) == 0) {
  }
  ASSERT_EQ(pgas_channel_close(&channel), PGAS_OK);
  EXPECT_EQ(handled, shmem_my_pe() == 2 ? kMessages : 0);
}

}  // namespace
}  // namespace pgas::test
