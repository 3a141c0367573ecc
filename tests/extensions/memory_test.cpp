// Memory that one PE allocates or registers, and the addresses by which others reach it.
#include <memory>

#include "addresses.h"
#include "messages/messaging.h"

namespace pgas::test {
namespace {

using LocalBlock = std::unique_ptr<void, decltype(&shmemx_local_free)>;

LocalBlock local_block(size_t bytes, size_t alignment = 0) {
  return {shmemx_local_alloc(bytes, alignment), shmemx_local_free};
}

template <class T>
class Registered {
 public:
  explicit Registered(size_t count) : elements_(count) {
    EXPECT_EQ(shmemx_register(data(), count * sizeof(T)), 0);
  }
  Registered(const Registered&) = delete;
  Registered& operator=(const Registered&) = delete;
  ~Registered() { shmemx_unregister(data()); }

  T* data() { return elements_.data(); }

 private:
  std::vector<T> elements_;
};

// Gives `body` zeroed memory of each kind, at an offset that differs between PEs.
template <class T>
void for_each_own_memory(size_t count, const std::function<void(T*)>& body) {
  const LocalBlock padding = local_block(1 + 4096 * shmem_my_pe());
  const LocalBlock allocated = local_block(count * sizeof(T));
  ASSERT_NE(allocated, nullptr);
  Registered<T> registered(count);
  for (T* own : {static_cast<T*>(allocated.get()), registered.data()}) {
    SCOPED_TRACE(own == registered.data() ? "registered" : "allocated");
    std::fill_n(own, count, T{});
    body(own);
    shmem_barrier_all();
  }
}

TEST(OwnMemory, TakesPutsAndGets) {
  for (const size_t bytes : {size_t{1}, size_t{4099}, sized(kLongestPattern)}) {
    for_each_own_memory<std::byte>(bytes + 2, [&](std::byte* own) {
      std::byte* next = addresses_of(own)[next_pe()];
      shmem_putmem(next + 1, pattern(shmem_my_pe()), bytes, next_pe());
      shmem_barrier_all();
      EXPECT_TRUE(has_pattern(own + 1, bytes, previous_pe()));
      EXPECT_EQ(own[0] | own[bytes + 1], std::byte{});

      std::vector<std::byte> back(bytes);
      shmem_getmem(back.data(), next + 1, bytes, next_pe());
      EXPECT_TRUE(has_pattern(back.data(), bytes, shmem_my_pe()));
    });
  }
}

TEST(OwnMemory, TakesElementsAndStrides) {
  for_each_own_memory<long>(6, [](long* own) {
    long* next = addresses_of(own)[next_pe()];
    const std::array<long, 3> values{shmem_my_pe(), 20, 30};
    shmem_long_iput(next, values.data(), 2, 1, 3, next_pe());
    shmem_long_p(next + 5, 7, next_pe());
    shmem_barrier_all();
    EXPECT_EQ(std::vector(own, own + 6), (std::vector<long>{previous_pe(), 0, 20, 0, 30, 7}));
    EXPECT_EQ(shmem_long_g(next + 4, next_pe()), 30);
  });
}

template <class Word>
void add_from_all_pes() {
  const Word rounds = sized(200);
  for_each_own_memory<Word>(1, [&](Word* own) {
    const std::vector<Word*> words = addresses_of(own);
    for (Word round = 0; round < rounds; ++round) {
      shmem_atomic_add(words[0], Word{1}, 0);
      shmem_atomic_fetch_inc(words[0], 0);
    }
    shmem_barrier_all();
    EXPECT_EQ(shmem_atomic_fetch(words[0], 0), 2 * rounds * shmem_n_pes());
  });
}

TEST(OwnMemory, KeepsAtomicsExact) {
  add_from_all_pes<uint32_t>();
  add_from_all_pes<uint64_t>();
}

TEST(OwnMemory, CanBeSignalledAndWatched) {
  for_each_own_memory<uint64_t>(2, [](uint64_t* own) {
    uint64_t* next = addresses_of(own)[next_pe()];
    const uint64_t value = 100 + shmem_my_pe();
    shmem_uint64_put_signal(next + 1, &value, 1, next, 5, SHMEM_SIGNAL_SET, next_pe());
    EXPECT_EQ(shmem_signal_wait_until(own, SHMEM_CMP_NE, 0), 5U);
    EXPECT_EQ(own[1], 100U + previous_pe());
  });
}

TEST(LocalAlloc, GrowsOnOnePeAlone) {
  const size_t bytes = size_t{9} << 20;  // Several chunks.
  const LocalBlock block = local_block(shmem_my_pe() == 0 ? bytes : 1);
  auto* own = static_cast<long*>(block.get());
  long* last = addresses_of(own)[0] + bytes / sizeof(long) - 1;
  if (shmem_my_pe() == last_pe()) shmem_long_p(last, 42, 0);
  shmem_barrier_all();
  EXPECT_EQ(shmem_long_g(last, 0), 42);
  shmem_barrier_all();
}

TEST(LocalAlloc, AlignsAsAsked) {
  const LocalBlock odd = local_block(3);
  for (const size_t alignment : {1, 64, 4096, 1 << 21}) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(local_block(5, alignment).get()) % alignment, 0U);
  }
}

TEST(LocalAlloc, GivesNullForNothingOrTooMuchAndGoesOn) {
  EXPECT_EQ(local_block(0), nullptr);
  EXPECT_EQ(local_block(size_t{1} << 60), nullptr);
  EXPECT_EQ(local_block(SIZE_MAX), nullptr);
  EXPECT_NE(local_block(8), nullptr);
}

TEST(Registration, NeverGivesAnOldAddressToANewBuffer) {
  std::vector<long> buffer(8);
  void* previous = nullptr;
  for (long round = 1; round <= 3; ++round) {
    ASSERT_EQ(shmemx_register(buffer.data(), buffer.size() * sizeof(long)), 0);
    EXPECT_NE(shmemx_portable_address(buffer.data()), previous);
    previous = shmemx_portable_address(buffer.data());
    shmem_long_p(addresses_of(buffer.data())[next_pe()], round, next_pe());
    shmem_barrier_all();
    EXPECT_EQ(buffer[0], round);
    shmemx_unregister(buffer.data());
    EXPECT_EQ(shmemx_portable_address(buffer.data()), nullptr);
  }
}

TEST(Registration, LeavesSymmetricMemoryAsItIs) {
  const Symmetric<long> word(Memory::kHeap);
  void* address = shmemx_portable_address(word.data());
  EXPECT_EQ(shmemx_register(word.data(), sizeof(long)), 0);
  shmemx_unregister(word.data());
  EXPECT_EQ(shmemx_portable_address(word.data()), address);
}

TEST(PortableAddress, OfSymmetricMemoryIsTheSameOnAllPes) {
  for_each_memory([](Memory memory) {
    const Symmetric<long> word(memory, 1, shmem_my_pe());
    auto* portable = static_cast<long*>(shmemx_portable_address(word.data()));
    EXPECT_EQ(addresses_of(word.data()), std::vector(shmem_n_pes(), portable));
    EXPECT_EQ(shmem_long_g(portable, next_pe()), next_pe());
  });
}

TEST(PortableAddress, TurnsBackOnItsOwner) {
  for_each_own_memory<long>(4, [](long* own) {
    auto* portable = static_cast<long*>(shmemx_portable_address(own));
    EXPECT_EQ(shmemx_portable_address(portable), portable);
    EXPECT_EQ(shmemx_portable_address(own + 3), portable + 3);
    EXPECT_EQ(shmem_ptr(portable + 3, shmem_my_pe()), own + 3);
    EXPECT_EQ(shmem_addr_accessible(portable, shmem_my_pe()), 1);
  });
}

TEST(PortableAddress, IsNullForPrivateMemory) {
  const long on_the_stack = 0;
  EXPECT_EQ(shmemx_portable_address(&on_the_stack), nullptr);
  EXPECT_EQ(shmemx_portable_address(nullptr), nullptr);
}

TEST(SegmentBase, ReachesExactlyTheNeighbours) {
  const LocalBlock block = local_block(sizeof(int));
  *static_cast<int*>(block.get()) = 10 + shmem_my_pe();
  const std::vector<int*> all = addresses_of(static_cast<int*>(block.get()));
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    auto* base = static_cast<std::byte*>(shmemx_segment_base(SHMEMX_SEGMENT_OF(all[pe]), pe));
    const bool neighbour = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0;
    ASSERT_EQ(base != nullptr,
              neighbour && (shmemx_debug_modes() & (SHMEMX_MODE_CHECK | SHMEMX_MODE_RACE)) == 0);
    EXPECT_EQ(shmemx_segment_base(0, pe), nullptr);
    if (base == nullptr) continue;
    EXPECT_EQ(*reinterpret_cast<int*>(base + SHMEMX_OFFSET_OF(all[pe])), 10 + pe);
  }
  shmem_barrier_all();
}

TEST(CpuAtomics, AreExactBesideTheLibrarysWhereItSaysSo) {
  const Symmetric<uint64_t> sum(Memory::kHeap);
  auto* mapped = static_cast<uint64_t*>(shmem_ptr(sum.data(), 0));
  const bool by_cpu = mapped != nullptr && shmemx_cpu_atomics(sizeof *mapped) != 0;
  const uint64_t rounds = sized(500);
  for (uint64_t round = 0; round < rounds; ++round) {
    by_cpu ? __atomic_fetch_add(mapped, 1, __ATOMIC_RELAXED) : shmem_atomic_fetch_inc(&sum[0], 0);
  }
  shmem_barrier_all();
  EXPECT_EQ(shmem_atomic_fetch(sum.data(), 0), rounds * shmem_n_pes());
}

TEST(Handles, HaveSymbols) {
  EXPECT_EQ(shmemx_team_world, SHMEM_TEAM_WORLD);
  EXPECT_EQ(shmemx_team_shared, SHMEM_TEAM_SHARED);
  EXPECT_EQ(shmemx_team_invalid, SHMEM_TEAM_INVALID);
  EXPECT_EQ(shmemx_ctx_default, SHMEM_CTX_DEFAULT);
  EXPECT_EQ(shmemx_ctx_invalid, SHMEM_CTX_INVALID);
}

TEST(Threads, AllocateAloneAtOnce) {
  run_threads(4, [](int thread) {
    for (size_t bytes = 1; bytes < 3000; bytes += 7) {
      const LocalBlock block = local_block(bytes);
      std::copy_n(pattern(thread), bytes, static_cast<std::byte*>(block.get()));
      const LocalBlock other = local_block(bytes);
      std::fill_n(static_cast<std::byte*>(other.get()), bytes, kUntouched);
      EXPECT_TRUE(has_pattern(block.get(), bytes, thread));
    }
  });
}

}  // namespace
}  // namespace pgas::test
