// The calls that PGAS_INLINE does in the caller.
#define PGAS_INLINE
#include <gtest/gtest.h>
#include <shmemx.h>

#include "support/job.h"

namespace {
int library_calls = 0;
}

// What an inline call falls back on. Replacing it shows when it does.
extern "C" void pshmem_long_p(long* dest, long value, int pe) {
  ++library_calls;
  shmem_ctx_long_p(SHMEM_CTX_DEFAULT, dest, value, pe);
}

namespace pgas::test {
namespace {

template <class T>
void check_put_and_get(Memory memory) {
  const Symmetric<T> slots(memory, 3);
  const int mark = shmem_my_pe() + 1;
  shmem_p(&slots[1], static_cast<T>(mark), next_pe());
  shmem_barrier_all();
  EXPECT_EQ(slots[0], T{});
  EXPECT_EQ(slots[1], static_cast<T>(previous_pe() + 1));
  EXPECT_EQ(slots[2], T{});
  EXPECT_EQ(shmem_g(&slots[1], next_pe()), static_cast<T>(shmem_my_pe() + 1));
}

template <class T>
void check_swaps(Memory memory) {
  const Symmetric<T> word(memory, 1, 3);
  EXPECT_EQ(shmem_atomic_swap(word.data(), T{5}, next_pe()), T{3});
  EXPECT_EQ(shmem_atomic_fetch(word.data(), next_pe()), T{5});
  shmem_atomic_set(word.data(), static_cast<T>(shmem_my_pe()), next_pe());
  shmem_barrier_all();
  EXPECT_EQ(word[0], static_cast<T>(previous_pe()));
}

template <class T>
void check_arithmetic_and_bits(Memory memory) {
  const Symmetric<T> word(memory, 1, 10);
  const int pe = next_pe();
  const auto then = [&] {
    shmem_quiet();
    return word.data();
  };
  shmem_atomic_add(then(), T{5}, pe);
  shmem_atomic_inc(then(), pe);
  EXPECT_EQ(shmem_atomic_fetch_add(then(), T{3}, pe), T{16});
  EXPECT_EQ(shmem_atomic_fetch_inc(then(), pe), T{19});
  EXPECT_EQ(shmem_atomic_compare_swap(then(), T{7}, T{1}, pe), T{20});
  EXPECT_EQ(shmem_atomic_compare_swap(then(), T{20}, T{0b1100}, pe), T{20});
  shmem_atomic_or(then(), T{0b0110}, pe);
  shmem_atomic_and(then(), T{0b0111}, pe);
  shmem_atomic_xor(then(), T{0b0011}, pe);
  EXPECT_EQ(shmem_atomic_fetch_or(then(), T{0b1100}, pe), T{0b0101});
  EXPECT_EQ(shmem_atomic_fetch_and(then(), T{0b1011}, pe), T{0b1101});
  EXPECT_EQ(shmem_atomic_fetch_xor(then(), T{0b0011}, pe), T{0b1001});
  shmem_barrier_all();
  EXPECT_EQ(word[0], T{0b1010});
}

TEST(Inline, CallsGiveTheLibrarysResults) {
  for_each_memory([](Memory memory) {
    check_put_and_get<char>(memory);
    check_put_and_get<long>(memory);
    check_put_and_get<long double>(memory);
    check_swaps<float>(memory);
    check_swaps<long>(memory);
    check_arithmetic_and_bits<unsigned>(memory);
    check_arithmetic_and_bits<unsigned long>(memory);
  });
}

TEST(Inline, CallsAreAtomicWithTheLibrarys) {
  const Symmetric<long> sum(Memory::kHeap);
  const long additions = sized(1000);
  for (long i = 0; i < additions; ++i) {
    shmem_long_atomic_add(sum.data(), 1, 0);
    shmem_ctx_long_atomic_add(SHMEM_CTX_DEFAULT, sum.data(), 1, 0);
  }
  shmem_barrier_all();
  EXPECT_EQ(shmem_long_atomic_fetch(sum.data(), 0), 2 * additions * shmem_n_pes());
}

TEST(Inline, TheLibraryIsCalledOnlyForWhatIsNotMappedEvenOnceTheHeapHasGrown) {
  const Block filler(Memory::kHeap, size_t{4} << 20);
  for_each_memory([](Memory memory) {
    const Symmetric<long> word(memory, shmem_n_pes());
    for (int pe = 0; pe < shmem_n_pes(); ++pe) {
      library_calls = 0;
      shmem_long_p(word.data() + shmem_my_pe(), 1, pe);
      // A debugging mode must see them all.
      const bool inlined = shmem_ptr(word.data(), pe) != nullptr && shmemx_debug_modes() == 0;
      EXPECT_EQ(library_calls, inlined ? 0 : 1) << "PE " << pe;
    }
  });
}

TEST(Inline, AGetInALoopSeesALaterPut) {
  const Symmetric<long> flag(Memory::kHeap);
  shmemx_race_begin();  // The standard does not let a get poll, but programs do.
  shmem_long_p(flag.data(), 1, next_pe());
  shmemx_race_end();
  // Any call in the loop, such as for the time, would keep the compiler from hoisting the load.
  const int me = shmem_my_pe();
  long* const word = flag.data();
  long found = 0;
  for (int64_t tries = 0; found == 0 && tries < 30'000'000'000; ++tries)
    found = shmem_long_g(word, me);
  EXPECT_EQ(found, 1);
}

}  // namespace
}  // namespace pgas::test
