#include <gtest/gtest.h>
#include <shmem.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <numeric>

#include "call.h"
#include "types.h"

namespace pgas::test {
namespace {

// Halved, so that a signed sum cannot overflow.
template <class T>
T initial(int rank) {
  return sample<T>(rank, 0) / 2;
}

template <class T>
T operand(int rank) {
  return sample<T>(rank, 1) / 2;
}

// Every member applies the call to a word on the next one. The word must go from `start` to `end`,
// its neighbours must stay, and a call that fetches must give `start`.
template <class T>
struct Word {
  T start;
  T end;
  T next_start;

  void check(const Scene& scene, auto call, auto... operands) const {
    const T guard = sample<T>(kGuardSeed);
    T* word = scene.dest<T>() + 1;
    word[-1] = word[1] = guard;
    *word = start;
    scene.barrier();

    std::array<T, 3> fetched = {guard, guard, guard};
    if constexpr (requires { call(scene, &fetched[1], word, operands..., 0); }) {
      call(scene, &fetched[1], word, operands..., scene.next());
      scene.quiet();
      expect_between_guards(call.name, &fetched[1], next_start);
    } else if constexpr (std::is_void_v<decltype(call(scene, word, operands..., 0))>) {
      call(scene, word, operands..., scene.next());
    } else {
      expect_value(call.name, call(scene, word, operands..., scene.next()), next_start);
    }
    scene.barrier();
    expect_between_guards(call.name, word, end);
  }

  static void expect_between_guards(std::string_view name, const T* word, T value) {
    const std::array<T, 3> expected = {sample<T>(kGuardSeed), value, sample<T>(kGuardSeed)};
    expect_elements(name, word - 1, expected.data(), expected.size());
  }
};

template <class T>
Word<T> ending_as(const Scene& scene, T end) {
  return {initial<T>(scene.rank), end, initial<T>(scene.next())};
}

constexpr auto kReplace = [](auto /*old*/, auto value) { return value; };
constexpr std::plus<> kAdd;
constexpr std::bit_and<> kAnd;
constexpr std::bit_or<> kOr;
constexpr std::bit_xor<> kXor;

template <class T>
void check_fetch(const Scene& scene, auto call) {
  ending_as(scene, initial<T>(scene.rank)).check(scene, call);
}

template <class T>
void check_update(const Scene& scene, auto call, auto combine) {
  const T end = combine(initial<T>(scene.rank), operand<T>(scene.previous()));
  ending_as(scene, end).check(scene, call, operand<T>(scene.rank));
}

// From all ones, the carry runs through the whole word and must stop at its edge.
template <class T>
void check_increment(const Scene& scene, auto call) {
  ending_as<T>(scene, initial<T>(scene.rank) + 1).check(scene, call);
  Word<T>{static_cast<T>(-1), 0, static_cast<T>(-1)}.check(scene, call);
}

template <class T>
void check_compare_swap(const Scene& scene, auto call) {
  const T match = initial<T>(scene.next());
  const T near_miss = match ^ (T{1} << (std::numeric_limits<T>::digits - 1));
  ending_as(scene, operand<T>(scene.previous())).check(scene, call, match, operand<T>(scene.rank));
  ending_as(scene, initial<T>(scene.rank)).check(scene, call, near_miss, operand<T>(scene.rank));
}

TEST(Atomic, FetchLeavesTheWordAlone) {
  for_each_route([](const Scene& scene) {
    EXTENDED_AMO_TYPES(TYPED_CTX, atomic_fetch, check_fetch);
    EXTENDED_AMO_TYPES(TYPED_CTX, atomic_fetch_nbi, check_fetch);
  });
}

TEST(Atomic, SetAndSwapReplace) {
  for_each_route([](const Scene& scene) {
    EXTENDED_AMO_TYPES(TYPED_CTX_WITH, atomic_set, check_update, kReplace);
    EXTENDED_AMO_TYPES(TYPED_CTX_WITH, atomic_swap, check_update, kReplace);
    EXTENDED_AMO_TYPES(TYPED_CTX_WITH, atomic_swap_nbi, check_update, kReplace);
  });
}

TEST(Atomic, CompareSwapReplacesOnlyAnExactMatch) {
  for_each_route([](const Scene& scene) {
    AMO_TYPES(TYPED_CTX, atomic_compare_swap, check_compare_swap);
    AMO_TYPES(TYPED_CTX, atomic_compare_swap_nbi, check_compare_swap);
  });
}

TEST(Atomic, Increments) {
  for_each_route([](const Scene& scene) {
    AMO_TYPES(TYPED_CTX, atomic_inc, check_increment);
    AMO_TYPES(TYPED_CTX, atomic_fetch_inc, check_increment);
    AMO_TYPES(TYPED_CTX, atomic_fetch_inc_nbi, check_increment);
  });
}

TEST(Atomic, Adds) {
  for_each_route([](const Scene& scene) {
    AMO_TYPES(TYPED_CTX_WITH, atomic_add, check_update, kAdd);
    AMO_TYPES(TYPED_CTX_WITH, atomic_fetch_add, check_update, kAdd);
    AMO_TYPES(TYPED_CTX_WITH, atomic_fetch_add_nbi, check_update, kAdd);
  });
}

TEST(Atomic, Ands) {
  for_each_route([](const Scene& scene) {
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_and, check_update, kAnd);
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_fetch_and, check_update, kAnd);
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_fetch_and_nbi, check_update, kAnd);
  });
}

TEST(Atomic, Ors) {
  for_each_route([](const Scene& scene) {
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_or, check_update, kOr);
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_fetch_or, check_update, kOr);
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_fetch_or_nbi, check_update, kOr);
  });
}

TEST(Atomic, Xors) {
  for_each_route([](const Scene& scene) {
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_xor, check_update, kXor);
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_fetch_xor, check_update, kXor);
    BITWISE_AMO_TYPES(TYPED_CTX_WITH, atomic_fetch_xor_nbi, check_update, kXor);
  });
}

TEST(Atomic, DeprecatedNamesDoTheSame) {
  for_each_world([](const Scene& scene) {
    EXTENDED_AMO_TYPES(TYPED, fetch, check_fetch);
    EXTENDED_AMO_TYPES(TYPED_WITH, set, check_update, kReplace);
    EXTENDED_AMO_TYPES(TYPED_WITH, swap, check_update, kReplace);
    AMO_TYPES(TYPED, cswap, check_compare_swap);
    AMO_TYPES(TYPED, inc, check_increment);
    AMO_TYPES(TYPED, finc, check_increment);
    AMO_TYPES(TYPED_WITH, add, check_update, kAdd);
    AMO_TYPES(TYPED_WITH, fadd, check_update, kAdd);
  });
}

// ---- Contention: every member, the owner too, works on one word of member 0 ----

const auto rounds = sized<int>(200);

template <class T>
T* zeroed_word(const Scene& scene) {
  scene.barrier();
  *scene.dest<T>() = 0;
  scene.barrier();
  return scene.dest<T>();
}

// The values that all members hold in `mine`, sorted.
std::vector<long> gather_sorted(const Scene& scene, const std::vector<long>& mine) {
  long* all = scene.spare<long>();
  std::copy(mine.begin(), mine.end(), scene.source<long>());
  scene.barrier();
  shmem_long_fcollect(scene.team, all, scene.source<long>(), mine.size());
  std::sort(all, all + mine.size() * scene.size());
  return {all, all + mine.size() * scene.size()};
}

void expect_each_once(std::string_view name, const std::vector<long>& sorted) {
  std::vector<long> expected(sorted.size());
  std::iota(expected.begin(), expected.end(), 0);
  expect_elements(name, sorted.data(), expected);
}

template <class T>
void check_tickets(const Scene& scene, auto call) {
  T* word = zeroed_word<T>(scene);
  std::vector<long> tickets(rounds);
  for (long& ticket : tickets) ticket = static_cast<long>(call(scene, word, 0));
  expect_each_once(call.name, gather_sorted(scene, tickets));
}

TEST(ContendedAtomic, FetchIncHandsOutEachTicketOnce) {
  for_each_world([](const Scene& scene) { AMO_TYPES(TYPED, atomic_fetch_inc, check_tickets); });
}

template <class T>
void check_mixed_sum(const Scene& scene) {
  T* word = zeroed_word<T>(scene);
  std::vector<T> fetched(rounds);
  for (int round = 0; round < rounds; ++round) {
    shmem_atomic_inc(word, 0);
    shmem_atomic_add(word, 2, 0);
    shmem_atomic_fetch_add_nbi(&fetched[round], word, 4, 0);
    T guess = shmem_atomic_fetch_add(word, 8, 0);
    for (T seen; (seen = shmem_atomic_compare_swap(word, guess, guess + 16, 0)) != guess;) {
      guess = seen;
    }
  }
  scene.barrier();
  expect_value("sum", shmem_atomic_fetch(word, 0), 31 * rounds * scene.size());
}

TEST(ContendedAtomic, MixedAdditionsGiveTheExactSum) {
  for_each_world([](const Scene& scene) {
    check_mixed_sum<int>(scene);
    check_mixed_sum<long>(scene);
  });
}

template <class T>
void check_swaps(const Scene& scene, auto call) {
  T* word = zeroed_word<T>(scene);
  std::vector<long> taken(rounds);
  for (int round = 0; round < rounds; ++round) {
    const int token = 1 + scene.rank * rounds + round;
    taken[round] = static_cast<long>(call(scene, word, static_cast<T>(token), 0));
  }
  std::vector<long> all = gather_sorted(scene, taken);
  const auto last = static_cast<long>(shmem_atomic_fetch(word, 0));
  all.insert(std::lower_bound(all.begin(), all.end(), last), last);
  expect_each_once(call.name, all);
}

TEST(ContendedAtomic, SwapNeitherLosesNorRepeatsAValue) {
  for_each_world([](const Scene& scene) {
    TYPED(int, int, atomic_swap, check_swaps);
    TYPED(double, double, atomic_swap, check_swaps);
  });
}

template <class T>
void check_own_bit(const Scene& scene) {
  T* word = zeroed_word<T>(scene);
  if (scene.rank >= std::numeric_limits<T>::digits) return;
  const T bit = T{1} << scene.rank;
  for (int round = 0; round < rounds / 4; ++round) {
    expect_value("or", shmem_atomic_fetch_or(word, bit, 0) & bit, 0);
    expect_value("xor", shmem_atomic_fetch_xor(word, bit, 0) & bit, bit);
    expect_value("xor", shmem_atomic_fetch_xor(word, bit, 0) & bit, 0);
    expect_value("and", shmem_atomic_fetch_and(word, ~bit, 0) & bit, bit);
  }
}

TEST(ContendedAtomic, BitwiseUpdatesKeepTheBitsOfOthers) {
  for_each_world([](const Scene& scene) {
    check_own_bit<uint32_t>(scene);
    check_own_bit<uint64_t>(scene);
  });
}

// A 32-bit update that is done on the 64 bits around it would undo its neighbour's.
TEST(ContendedAtomic, AdjacentWordsDoNotDisturbEachOther) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> words(memory, shmem_n_pes());
    for (int round = 0; round < rounds; ++round) {
      EXPECT_EQ(shmem_int_atomic_fetch_inc(&words[shmem_my_pe()], 0), round);
    }
  });
}

}  // namespace
}  // namespace pgas::test
