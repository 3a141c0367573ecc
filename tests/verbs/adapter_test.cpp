// What only the strict adapter can show. Each PE is a node, unless a test says otherwise, and all
// are on one host.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <pgas/am.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "support/job.h"

namespace pgas::test {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr long kRounds = 40;

long adapter_count(const char* name) {
  static auto* count =
      reinterpret_cast<long (*)(const char*)>(dlsym(RTLD_DEFAULT, "strict_adapter_count"));
  EXPECT_NE(count, nullptr) << "the strict adapter is not preloaded";
  return count(name);
}

uint64_t counter(const char* name) {
  uint64_t count = 0;
  EXPECT_EQ(pgas_counter(name, &count), PGAS_OK);
  return count;
}

size_t bytes_in(const char* file, const std::string& field) {
  std::ifstream text(file);
  size_t kib = 0;
  for (std::string word; text >> word;) {
    if (word == field && text >> kib) return kib * 1024;
  }
  ADD_FAILURE() << file << " has no " << field;
  return 0;
}

size_t pinned_bytes() { return bytes_in("/proc/self/status", "VmPin:"); }

// It looks at the target's memory past the adapter, as a read through it would land the write.
TEST(Order, AQuietLeavesAPutInTheTargetsMemory) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  const Symmetric<long> word(Memory::kHeap);
  const Symmetric<long> pid(Memory::kHeap, 1, getpid());
  const Symmetric<long> address(Memory::kHeap, 1, reinterpret_cast<long>(word.data()));
  if (shmem_my_pe() == 0) {
    const auto target = static_cast<pid_t>(shmem_long_g(pid.data(), 1));
    long found = 0;
    const iovec local{&found, sizeof found};
    const iovec remote{reinterpret_cast<void*>(shmem_long_g(address.data(), 1)), sizeof found};
    const long late = adapter_count("late_writes");
    for (long round = 1; round <= kRounds; ++round) {
      shmem_long_p(word.data(), round, 1);
      shmem_quiet();
      ASSERT_EQ(process_vm_readv(target, &local, 1, &remote, 1, 0), ssize_t{sizeof found});
      ASSERT_EQ(found, round);
    }
    EXPECT_GT(adapter_count("late_writes"), late);
  }
  shmem_barrier_all();
}

TEST(Order, AFlagDoesNotPassAPutBeforeAFence) {
  const Symmetric<long> data(Memory::kHeap);
  const Symmetric<long> flag(Memory::kHeap);
  const long late = adapter_count("late_writes");
  for (long round = 1; round <= kRounds; ++round) {
    if (shmem_my_pe() == 0) {
      shmem_long_p(data.data(), round, 1);
      shmem_fence();
      shmem_long_p(flag.data(), round, 1);
    } else if (shmem_my_pe() == 1) {
      while (__atomic_load_n(flag.data(), __ATOMIC_ACQUIRE) != round) {
      }
      ASSERT_EQ(__atomic_load_n(data.data(), __ATOMIC_RELAXED), round);
    }
    shmem_sync_all();
  }
  EXPECT_TRUE(shmem_my_pe() != 0 || adapter_count("late_writes") > late);
}

// A read and an empty write are a round trip each. A few empty writes are probes of the host.
TEST(Order, AQuietTakesASecondRoundTripOnlyIfWritesAreNotOrdered) {
  const Symmetric<long> word(Memory::kHeap);
  if (shmem_my_pe() == 0) {
    const long reads = adapter_count("reads");
    const long empty_writes = adapter_count("empty_writes");
    for (long round = 1; round <= kRounds; ++round) {
      shmem_long_p(word.data(), round, 1);
      shmem_quiet();
    }
    EXPECT_EQ(adapter_count("reads") - reads, kRounds);
    EXPECT_EQ(adapter_count("empty_writes") - empty_writes > kRounds / 2,
              std::getenv("TEST_UNORDERED") != nullptr);
  }
  shmem_barrier_all();
}

TEST(Pinning, ExceedsTheLiveBlocksByLittle) {
  const size_t others = pinned_bytes();
  const auto expect_live = [&](size_t live) {
    const size_t pinned = pinned_bytes();
    EXPECT_GE(pinned, live);
    EXPECT_LE(pinned, others + live + std::max(live / 8, 8 * kMiB));
  };
  void* large = shmem_malloc(65 * kMiB);
  void* small = shmem_malloc(3 * kMiB);
  ASSERT_TRUE(large != nullptr && small != nullptr);
  expect_live(68 * kMiB);
  shmem_free(large);
  expect_live(3 * kMiB);

  // The block that stays is still reached, with a new key.
  *static_cast<long*>(small) = shmem_my_pe();
  shmem_barrier_all();
  EXPECT_EQ(shmem_long_g(static_cast<long*>(small), next_pe()), next_pe());
  shmem_free(small);
  expect_live(0);
}

TEST(HugePages, BackThePinnedHeap) {
  const Block block(Memory::kHeap, 16 * kMiB);
  EXPECT_GE(bytes_in("/proc/self/smaps_rollup", "ShmemPmdMapped:"), 14 * kMiB);
}

TEST(Registrations, AreNotMadeForEachShortMessage) {
  pgas_channel channel = nullptr;
  ASSERT_EQ(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel), PGAS_OK);
  std::vector<char> message(2048);
  const auto exchange = [&](char value) {
    if (shmem_my_pe() == 0) {
      std::ranges::fill(message, value);
      ASSERT_EQ(pgas_send(channel, 1, 7, message.data(), message.size()), PGAS_OK);
    } else if (shmem_my_pe() == 1) {
      ASSERT_EQ(pgas_recv(channel, 0, 7, 0, message.data(), message.size(), nullptr), PGAS_OK);
      ASSERT_EQ(message, std::vector(message.size(), value));
    }
  };
  exchange(0);
  const long before = adapter_count("registrations");
  for (char round = 1; round <= kRounds; ++round) exchange(round);
  EXPECT_LE(adapter_count("registrations") - before, 2);
  ASSERT_EQ(pgas_channel_close(&channel), PGAS_OK);
}

TEST(Registrations, AreNotMadeForEachPieceOfAReduction) {
  const size_t count = 2 * kMiB / sizeof(long);
  const Symmetric<long> values(Memory::kHeap, count, 1);
  const auto reduce = [&] {
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, values.data(), values.data(), count);
  };
  reduce();
  const long before = adapter_count("registrations");
  reduce();
  EXPECT_EQ(adapter_count("registrations"), before);
  EXPECT_EQ(values[count - 1], shmem_n_pes() * shmem_n_pes());
}

TEST(Fork, GivesTheChildSymmetricMemoryThatIsRegistered) {
  for_each_memory([](Memory memory) {
    const Symmetric<long> word(memory);
    shmem_long_p(word.data(), 7, next_pe());
    shmem_barrier_all();
    const pid_t child = fork();
    if (child == 0) _exit(static_cast<int>(word[0]));
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 7) << status;
    shmem_barrier_all();
  });
  // Nor is any other view of shared memory kept from a child.
  std::ifstream mappings("/proc/self/smaps");
  for (std::string line; std::getline(mappings, line);) {
    const auto has = [&](const char* flag) { return line.find(flag) != std::string::npos; };
    EXPECT_FALSE(line.starts_with("VmFlags:") && has(" sh ") && has(" dc ") && !has(" io "))
        << line;
  }
}

// For nodes of three PEs, before PE 1 has talked to another node, and with a timeout of 6 s.
TEST(Knocks, AreOneForAllSilentPesOfAHostAndComeLate) {
  const Symmetric<int> pids(Memory::kHeap, static_cast<size_t>(shmem_n_pes()));
  pids[static_cast<size_t>(shmem_my_pe())] = getpid();
  shmem_int_sum_reduce(SHMEM_TEAM_WORLD, pids.data(), pids.data(),
                       static_cast<size_t>(shmem_n_pes()));
  const Symmetric<long> word(Memory::kHeap);
  if (shmem_my_pe() == 1) {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    const long before = adapter_count("knocks");
    for (const int pe : {4, 7}) stop(pids.data()[pe]);
    static constexpr long kOne = 1;
    for (const int pe : {4, 7}) shmem_long_put_nbi(word.data(), &kOne, 1, pe);
    EXPECT_TRUE(eventually([&] { return adapter_count("knocks") > before; }));
    std::this_thread::sleep_for(1s);
    const long knocks = adapter_count("knocks") - before;
    EXPECT_LE(knocks, (std::chrono::steady_clock::now() - start) / 2500ms);
    for (const int pe : {4, 7}) kill(pids.data()[pe], SIGCONT);
  }
  shmem_barrier_all();
  EXPECT_EQ(word[0], shmem_my_pe() == 4 || shmem_my_pe() == 7 ? 1 : 0);
}

// For an adapter that has too few queue pairs for all.
TEST(DenseJob, ReachesEveryPeWithFewerConnections) {
  const auto n_pes = static_cast<size_t>(shmem_n_pes());
  const Symmetric<long> slots(Memory::kHeap, n_pes, -1);
  const Symmetric<long> sum(Memory::kHeap);
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    shmem_long_p(slots.data() + shmem_my_pe(), shmem_my_pe(), pe);
    shmem_long_atomic_add(sum.data(), 1, pe);
  }
  shmem_barrier_all();
  std::vector<long> all(n_pes);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(std::vector(slots.data(), slots.data() + n_pes), all);
  for (int pe = 0; pe < shmem_n_pes(); ++pe) EXPECT_EQ(shmem_long_g(sum.data(), pe), shmem_n_pes());

  const Symmetric<uint64_t> relayed(Memory::kHeap, 1, counter("net.relayed"));
  shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, relayed.data(), relayed.data(), 1);
  EXPECT_GT(relayed[0], 0U);
}

// For InfiniBand. All PEs have been connected by now.
TEST(Paths, AreQueriedOnceForAllPesOfAHost) {
  const Symmetric<long> most_calls(Memory::kHeap, 1, adapter_count("calls"));
  shmem_long_max_reduce(SHMEM_TEAM_WORLD, most_calls.data(), most_calls.data(), 1);
  EXPECT_GT(most_calls[0], 1);
  EXPECT_LE(adapter_count("route_queries"), 1);
}

}  // namespace
}  // namespace pgas::test
