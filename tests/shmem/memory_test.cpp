#include <gtest/gtest.h>
#include <shmem.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "support/job.h"
#include "support/values.h"

namespace pgas::test {
namespace {

constexpr size_t kTooLarge = size_t{1} << 60;

bool is_aligned(const void* block, size_t alignment) {
  return reinterpret_cast<uintptr_t>(block) % alignment == 0;
}

// Writes to both ends on the next PE at once, as the barrier in an allocation allows.
void expect_symmetric(void* block, size_t bytes) {
  ASSERT_NE(block, nullptr) << bytes << " bytes";
  EXPECT_TRUE(is_aligned(block, alignof(max_align_t)));
  auto* first = static_cast<uint8_t*>(block);
  for (uint8_t* byte : {first, first + bytes - 1}) {
    shmem_uint8_p(byte, sample<uint8_t>(shmem_my_pe(), bytes), next_pe());
    shmem_fence();  // The two may be one byte.
  }
  shmem_barrier_all();
  EXPECT_EQ(first[0], sample<uint8_t>(previous_pe(), bytes));
  EXPECT_EQ(first[bytes - 1], sample<uint8_t>(previous_pe(), bytes));
}

uint8_t* allocate_samples(size_t bytes, int seed) {
  auto* block = static_cast<uint8_t*>(shmem_malloc(bytes));
  fill_samples(block, bytes, seed);
  return block;
}

TEST(Malloc, GivesSymmetricBlocksOfAnySize) {
  for (const size_t bytes : {1, 7, 64, 4095, 4097, 1 << 20, 40 << 20}) {
    void* block = shmem_malloc(bytes);
    expect_symmetric(block, bytes);
    shmem_free(block);
  }
}

// The heap has to grow several times, and a transfer may cross from one part into the next.
TEST(Malloc, ALargeBlockIsReachableThroughout) {
  constexpr size_t kBytes = size_t{64} << 20;
  constexpr size_t kStep = size_t{1} << 20;
  constexpr size_t kSpan = 256;
  auto* block = static_cast<uint8_t*>(shmem_align(kStep, kBytes));
  ASSERT_NE(block, nullptr);
  for (size_t edge = kStep; edge < kBytes; edge += kStep) {
    const std::vector<uint8_t> data = samples<uint8_t>(kSpan, static_cast<int>(edge));
    shmem_putmem(block + edge - kSpan / 2, data.data(), kSpan, next_pe());
  }
  shmem_barrier_all();
  for (size_t edge = kStep; edge < kBytes; edge += kStep) {
    expect_elements("edge", block + edge - kSpan / 2,
                    samples<uint8_t>(kSpan, static_cast<int>(edge)));
  }
  shmem_free(block);
}

TEST(Malloc, LiveBlocksStaySymmetricAndDisjointThroughChurn) {
  struct Live {
    uint8_t* block = nullptr;
    size_t bytes = 0;
  };
  std::vector<Live> slots(12);
  for (size_t step = 0; step < 150; ++step) {
    const int slot = static_cast<int>(random_bits(1, step) % slots.size());
    Live& live = slots[slot];
    const size_t bytes = 1 + random_bits(2, step) % (size_t{8} << step % 11);
    if (step % 2 == 0) {
      shmem_free(live.block);
      live = {static_cast<uint8_t*>(shmem_malloc(bytes)), bytes};
    } else {
      live = {static_cast<uint8_t*>(shmem_realloc(live.block, bytes)), bytes};
    }
    shmem_putmem(live.block, samples<uint8_t>(bytes, slot).data(), bytes, next_pe());
    shmem_barrier_all();
    for (int other = 0; other < std::ssize(slots); ++other) {
      expect_elements("block", slots[other].block, samples<uint8_t>(slots[other].bytes, other));
    }
    shmem_sync_all();
  }
  for (const Live& live : slots) shmem_free(live.block);
}

// One PE calls alone, which would put it out of step if these held a barrier.
TEST(Malloc, OfNothingGivesNullWithoutABarrier) {
  if (shmem_my_pe() == 0) {
    EXPECT_EQ(shmem_malloc(0), nullptr);
    EXPECT_EQ(shmem_malloc_with_hints(0, SHMEM_MALLOC_ATOMICS_REMOTE), nullptr);
    EXPECT_EQ(shmem_calloc(0, 8), nullptr);
    EXPECT_EQ(shmem_calloc(8, 0), nullptr);
    EXPECT_EQ(shmem_align(64, 0), nullptr);
    shmem_free(nullptr);
  }
  expect_symmetric(Block(Memory::kHeap, 8).data(), 8);
}

TEST(Malloc, OfTooMuchGivesNullAndLeavesTheHeapUsable) {
  for (const size_t bytes : {kTooLarge, SIZE_MAX - 8, SIZE_MAX}) {
    EXPECT_EQ(shmem_malloc(bytes), nullptr);
    EXPECT_EQ(shmem_malloc_with_hints(bytes, 0), nullptr);
    EXPECT_EQ(shmem_calloc(bytes, 1), nullptr);
    EXPECT_EQ(shmem_align(4096, bytes), nullptr);
  }
  EXPECT_EQ(shmem_calloc(SIZE_MAX / 2 + 2, 2), nullptr) << "the product wraps round to 2";
  expect_symmetric(Block(Memory::kHeap, 100).data(), 100);
}

TEST(Malloc, TakesAnyHints) {
  constexpr long kUndefinedHint = 1L << 20;
  for (const long hints :
       {0L, SHMEM_MALLOC_ATOMICS_REMOTE, SHMEM_MALLOC_SIGNAL_REMOTE,
        SHMEM_MALLOC_ATOMICS_REMOTE | SHMEM_MALLOC_SIGNAL_REMOTE, kUndefinedHint}) {
    void* block = shmem_malloc_with_hints(100, hints);
    expect_symmetric(block, 100);
    shmem_free(block);
  }
}

TEST(Malloc, AndFreeCompleteEarlierPuts) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> slots(memory, 2);
    shmem_int_p(&slots[0], 1, next_pe());
    void* block = shmem_malloc(8);
    EXPECT_EQ(slots[0], 1);
    shmem_int_p(&slots[1], 2, next_pe());
    shmem_free(block);
    EXPECT_EQ(slots[1], 2);
  });
}

TEST(Calloc, ZeroesMemoryThatWasFreedDirty) {
  for (const size_t bytes : {24, 5000, 3 << 20}) {
    const Block neighbour(Memory::kHeap, 24);
    void* dirty = shmem_malloc(bytes);
    std::memset(dirty, 0xff, bytes);
    shmem_free(dirty);

    auto* block = static_cast<uint8_t*>(shmem_calloc(bytes / 8, 8));
    EXPECT_EQ(shmem_uint8_g(block + bytes - 1, next_pe()), 0);
    expect_elements("calloc", block, std::vector<uint8_t>(bytes));
    shmem_free(block);
  }
}

TEST(Calloc, LeavesItsNeighboursAlone) {
  constexpr size_t kBytes = 100;
  uint8_t* before = allocate_samples(kBytes, 1);
  uint8_t* hole = allocate_samples(300'000, 2);
  uint8_t* after = allocate_samples(kBytes, 3);
  shmem_free(hole);
  void* block = shmem_calloc(300'000, 1);
  expect_elements("before", before, samples<uint8_t>(kBytes, 1));
  expect_elements("after", after, samples<uint8_t>(kBytes, 3));
  for (void* live : std::initializer_list<void*>{before, block, after}) shmem_free(live);
}

// The standard starts at the size of a pointer, but programs in use ask for less.
TEST(Align, AlignsOnEveryPe) {
  const Block offset(Memory::kHeap, 24);
  for (size_t alignment = 2; alignment <= size_t{8} << 20; alignment *= 2) {
    void* block = shmem_align(alignment, 100);
    EXPECT_TRUE(is_aligned(block, alignment)) << alignment;
    expect_symmetric(block, 100);
    shmem_free(block);
  }
}

TEST(Realloc, KeepsTheContentsOfEachPe) {
  size_t bytes = 100;
  uint8_t* block = allocate_samples(bytes, shmem_my_pe());
  std::vector<void*> obstacles;
  for (const size_t resized : {101, 5000, 5000, 300'000, 40, 1, 9000}) {
    obstacles.push_back(shmem_malloc(bytes));
    block = static_cast<uint8_t*>(shmem_realloc(block, resized));
    ASSERT_NE(block, nullptr);
    const size_t kept = std::min(bytes, resized);
    EXPECT_EQ(shmem_uint8_g(block + kept - 1, next_pe()), sample<uint8_t>(next_pe(), kept - 1));
    expect_elements("kept", block, samples<uint8_t>(kept, shmem_my_pe()));
    shmem_sync_all();
    bytes = resized;
    fill_samples(block, bytes, shmem_my_pe());
  }
  shmem_free(block);
  for (void* obstacle : obstacles) shmem_free(obstacle);
}

TEST(Realloc, AllocatesFromNullAndFreesToNothing) {
  void* block = shmem_realloc(nullptr, 100);
  expect_symmetric(block, 100);
  EXPECT_EQ(shmem_realloc(block, 0), nullptr);
}

TEST(Realloc, ThatFailsLeavesTheBlockIntact) {
  uint8_t* block = allocate_samples(100, shmem_my_pe());
  EXPECT_EQ(shmem_realloc(block, kTooLarge), nullptr);
  EXPECT_EQ(shmem_realloc(block, SIZE_MAX), nullptr);
  uint8_t* later = allocate_samples(100, kGuardSeed);
  expect_elements("block", block, samples<uint8_t>(100, shmem_my_pe()));
  shmem_free(later);
  shmem_free(block);
}

TEST(DeprecatedAllocation, SharesTheHeapWithTheCurrentNames) {
  void* block = shmalloc(100);
  expect_symmetric(block, 100);
  block = shrealloc(block, 5000);
  EXPECT_EQ(*static_cast<uint8_t*>(block), sample<uint8_t>(previous_pe(), 100));
  shmem_free(block);

  block = shmemalign(4096, 100);
  EXPECT_TRUE(is_aligned(block, 4096));
  expect_symmetric(block, 100);
  shfree(block);
}

TEST(OldestNames, GiveNullForABadAlignment) {
  for (const size_t alignment : {0, 3, 24}) EXPECT_EQ(shmemalign(alignment, 100), nullptr);
}

TEST(OldestNames, GiveNullForABlockThatIsNotLive) {
  static long global;
  void* block = shmalloc(100);
  shfree(block);
  EXPECT_EQ(shrealloc(block, 200), nullptr);
  EXPECT_EQ(shrealloc(&global, 200), nullptr);
}

// ---- Direct pointers ----

bool shares_memory_with(int pe) {
  return shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0;
}

TEST(Ptr, ReachesTheHeapOfEveryPeInTheSharedTeam) {
  const Symmetric<int> slots(Memory::kHeap, shmem_n_pes(), -1);
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    if (!shares_memory_with(pe)) continue;
    auto* slot = static_cast<int*>(shmem_ptr(&slots[shmem_my_pe()], pe));
    ASSERT_NE(slot, nullptr);
    *slot = 100 * pe + shmem_my_pe();
  }
  shmem_sync_all();
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    EXPECT_EQ(slots[pe], shares_memory_with(pe) ? 100 * shmem_my_pe() + pe : -1);
  }
}

TEST(Ptr, ReachesTheGlobalsOfANeighbourUnlessTheyAreNotMapped) {
  const char* setting = std::getenv("PGAS_MAP_GLOBALS");
  const bool mapped = setting == nullptr || std::string_view(setting) != "no";
  const Symmetric<int> own_pe(Memory::kStatic, 1, shmem_my_pe());
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    if (pe == shmem_my_pe() || !shares_memory_with(pe)) continue;
    const auto* remote = static_cast<int*>(shmem_ptr(own_pe.data(), pe));
    EXPECT_EQ(remote != nullptr ? *remote : -1, mapped ? pe : -1);
  }
  EXPECT_EQ(shmem_ptr(own_pe.data(), shmem_my_pe()), own_pe.data());
}

TEST(Ptr, OfATeamTakesARank) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> word(memory);
    const Team reversed(Members::reversed());
    for (int rank = 0; rank < shmem_n_pes(); ++rank) {
      EXPECT_EQ(shmem_team_ptr(reversed.get(), word.data(), rank),
                shmem_ptr(word.data(), Members::reversed().pe(rank)));
    }
    EXPECT_EQ(shmem_team_ptr(SHMEM_TEAM_SHARED, word.data(), shmem_team_my_pe(SHMEM_TEAM_SHARED)),
              word.data());
    EXPECT_EQ(shmem_team_ptr(SHMEM_TEAM_INVALID, word.data(), 0), nullptr);
  });
}

TEST(Accessible, IsOneForSymmetricAddressesOnRealPes) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> words(memory, 100);
    for (int pe = -1; pe <= shmem_n_pes(); ++pe) {
      const int exists = pe >= 0 && pe < shmem_n_pes() ? 1 : 0;
      EXPECT_EQ(shmem_pe_accessible(pe), exists);
      EXPECT_EQ(shmem_addr_accessible(&words[99], pe), exists);
    }
  });
}

TEST(Accessible, IsZeroForPrivateAddresses) {
  const int on_stack = 0;
  const auto on_private_heap = std::make_unique<int>();
  EXPECT_EQ(shmem_addr_accessible(&on_stack, next_pe()), 0);
  EXPECT_EQ(shmem_addr_accessible(on_private_heap.get(), next_pe()), 0);
  EXPECT_EQ(shmem_addr_accessible(nullptr, next_pe()), 0);
}

}  // namespace
}  // namespace pgas::test
