#include <gtest/gtest.h>
#include <shmem.h>

#include <cmath>
#include <limits>

#include "collective.h"
#include "types.h"

namespace pgas::test {
namespace {

enum class Op { kAnd, kOr, kXor, kMax, kMin, kSum, kProd, kInscan, kExscan };

// Only four members give a factor other than 1 or -1, so the product fits any type in any job.
int small_factor(int rank, int size, size_t index) {
  const uint64_t bits = random_bits(rank, index);
  const int magnitude = (rank + index) % size < 4 ? 2 + static_cast<int>(bits % 2) : 1;
  return (bits & 2) != 0 ? magnitude : -magnitude;
}

// Inputs for which the result is exact in any order, and no signed type overflows.
template <class T>
T input(Op op, int rank, int size, size_t index) {
  const auto small = static_cast<int>(random_bits(rank, index) % 2001) - 1000;
  if constexpr (Complex<T>) {
    const int factor = small_factor(rank, size, index);
    return op != Op::kProd ? make_complex<T>(small, factor)
                           : make_complex<T>(factor, std::abs(factor) - 1);
  } else {
    const T wide = sample<T>(rank, index);
    if (op == Op::kMax || op == Op::kMin || op == Op::kXor) return wide;
    if constexpr (std::is_integral_v<T>) {
      // Mostly ones or mostly zeros, or the result would be trivial in a large job.
      if (op == Op::kAnd) return wide | sample<T>(rank + size, index);
      if (op == Op::kOr) return wide & sample<T>(rank + size, index);
      if (std::is_unsigned_v<T>) return wide | (op == Op::kProd ? 1 : 0);
      if (op != Op::kProd) return wide / size;
    }
    return op == Op::kProd ? static_cast<T>(small_factor(rank, size, index))
                           : static_cast<T>(small) / 4;
  }
}

template <class T>
T combine(Op op, T left, T right) {
  if constexpr (!Complex<T>) {
    if (op == Op::kMax) return std::max(left, right);
    if (op == Op::kMin) return std::min(left, right);
  }
  if constexpr (std::is_integral_v<T>) {
    if (op == Op::kAnd) return left & right;
    if (op == Op::kOr) return left | right;
    if (op == Op::kXor) return left ^ right;
  }
  // Narrow unsigned types would be promoted to int, and overflow there.
  using Wide = std::conditional_t<std::is_unsigned_v<T>, uint64_t, T>;
  return static_cast<T>(op == Op::kProd ? Wide{left} * right : Wide{left} + right);
}

template <class T>
T result(Op op, const Scene& scene, size_t index) {
  const int end = op == Op::kInscan   ? scene.rank + 1
                  : op == Op::kExscan ? scene.rank
                                      : scene.size();
  if (end == 0) return T{};
  T total = input<T>(op, 0, scene.size(), index);
  for (int rank = 1; rank < end; ++rank) {
    total = combine(op, total, input<T>(op, rank, scene.size(), index));
  }
  return total;
}

// Returns the source, which holds this member's input.
template <class T>
T* prepare(Collective<T>& collective, const Scene& scene, Op op, size_t count, bool in_place) {
  T* source = in_place ? collective.dest() : collective.source();
  for (size_t index = 0; index < count; ++index) {
    source[index] = input<T>(op, scene.rank, scene.size(), index);
    collective.expected(index) = result<T>(op, scene, index);
  }
  return source;
}

template <class T, class... Parameters>
void check_count(const Scene& scene, Call<int, Parameters...> call, Op op, size_t count) {
  for (const bool in_place : {false, true}) {
    Collective<T> collective(scene, count, count);
    const T* source = prepare(collective, scene, op, count, in_place);
    collective.run(call, collective.dest(), source, count);
  }
}

// pWrk is as short as the standard allows, and has a guard after it.
template <class T, class... Parameters>
void check_count(const Scene& scene, Call<void, Parameters...> call, Op op, size_t count) {
  const size_t work_count = std::max<size_t>(count / 2 + 1, SHMEM_REDUCE_MIN_WRKDATA_SIZE);
  constexpr size_t kPastPSync = kPSyncElements * sizeof(long);  // Even if T is one byte.
  T* work = &scene.spare<T>()[kPastPSync];
  for (const bool in_place : {false, true}) {
    work[work_count] = sample<T>(kGuardSeed);
    Collective<T> collective(scene, count, count);
    const T* source = prepare(collective, scene, op, count, in_place);
    call.plain(collective.dest(), source, static_cast<int>(count), scene.members.start,
               scene.members.log_stride(), scene.size(), work, collective.psync());
    collective.verify(call.name);
    collective.verify_psync(call.name);
    expect_value(call.name, work[work_count], sample<T>(kGuardSeed));
  }
}

template <class T>
void check(const Scene& scene, auto call, Op op) {
  check_count<T>(scene, call, op, 21);
}

TEST(TeamReduce, Bitwise) {
  for_each_team([](const Scene& scene) {
    BITWISE_REDUCE_TYPES(TYPED_WITH, and_reduce, check, Op::kAnd);
    BITWISE_REDUCE_TYPES(TYPED_WITH, or_reduce, check, Op::kOr);
    BITWISE_REDUCE_TYPES(TYPED_WITH, xor_reduce, check, Op::kXor);
  });
}

TEST(TeamReduce, MaxAndMin) {
  for_each_team([](const Scene& scene) {
    RMA_TYPES(TYPED_WITH, max_reduce, check, Op::kMax);
    RMA_TYPES(TYPED_WITH, min_reduce, check, Op::kMin);
  });
}

TEST(TeamReduce, SumAndProduct) {
  for_each_team([](const Scene& scene) {
    ARITHMETIC_TYPES(TYPED_WITH, sum_reduce, check, Op::kSum);
    ARITHMETIC_TYPES(TYPED_WITH, prod_reduce, check, Op::kProd);
  });
}

TEST(TeamReduce, WorksAtEverySize) {
  for_each_team([](const Scene& scene) {
    for (const size_t count : kCounts)
      check_count<int>(scene, CALL(int_sum_reduce), Op::kSum, count);
    check_count<uint8_t>(scene, CALL(uint8_xor_reduce), Op::kXor, 10'007);
    check_count<long double>(scene, CALL(longdouble_max_reduce), Op::kMax, 1009);
    check_count<ComplexDouble>(scene, CALL(complexd_prod_reduce), Op::kProd, 1009);
  });
}

// In place, each call's input is the result of the one before.
TEST(TeamReduce, NeedsNoSyncBetweenCalls) {
  for_each_team([](const Scene& scene) {
    for (const size_t count : {1, 700}) {
      auto* values = scene.dest<uint64_t>();
      std::fill_n(values, count, 1);
      const uint64_t size = scene.size();
      uint64_t expected = 1;
      for (int call = 0; call < sized(60); ++call) {
        for (size_t index = 0; index < count; ++index) values[index] += scene.rank + 1;
        shmem_uint64_sum_reduce(scene.team, values, values, count);
        expected = expected * size + size * (size + 1) / 2;
      }
      expect_elements("sums", values, std::vector<uint64_t>(count, expected));
    }
  });
}

// The magnitudes differ so much that any other order of addition rounds differently.
template <class T>
void check_same_bits(const Scene& scene, auto call) {
  const auto term = [](int rank, size_t index) {
    return std::ldexp(sample<T>(rank, index), static_cast<int>(random_bits(~rank, index) % 12));
  };
  for (const size_t count : {1, 50, 5000}) {
    T* sums = scene.dest<T>();
    for (size_t index = 0; index < count; ++index)
      scene.source<T>()[index] = term(scene.rank, index);
    scene.barrier();
    call.plain(scene.team, sums, scene.source<T>(), count);
    scene.barrier();

    std::vector<T> on_first(count);
    shmem_getmem(on_first.data(), sums, count * sizeof(T), scene.members.pe(0));
    expect_elements(call.name, sums, on_first);
    for (size_t index = 0; index < count; ++index) {
      long double exact = 0;
      long double magnitude = 0;
      for (int rank = 0; rank < scene.size(); ++rank) {
        exact += term(rank, index);
        magnitude += std::abs(term(rank, index));
      }
      EXPECT_LE(std::abs(sums[index] - exact),
                magnitude * scene.size() * std::numeric_limits<T>::epsilon());
    }
  }
}

TEST(TeamReduce, RoundsTheSameWayOnEveryPe) {
  for_each_team([](const Scene& scene) { FLOAT_DOUBLE_TYPES(TYPED, sum_reduce, check_same_bits); });
}

TEST(Scan, SumsInRankOrder) {
  for_each_team([](const Scene& scene) {
    ARITHMETIC_TYPES(TYPED_WITH, sum_inscan, check, Op::kInscan);
    ARITHMETIC_TYPES(TYPED_WITH, sum_exscan, check, Op::kExscan);
  });
}

TEST(Scan, WorksAtEverySize) {
  for_each_team([](const Scene& scene) {
    for (const size_t count : kCounts) {
      check_count<int>(scene, CALL(int_sum_inscan), Op::kInscan, count);
      check_count<int>(scene, CALL(int_sum_exscan), Op::kExscan, count);
    }
  });
}

// Element i is a NaN on PE i alone, and the others are numbers on all PEs.
template <class T>
void expect_nans_to_win(size_t count) {
  const Symmetric<T> source(Memory::kHeap, count, static_cast<T>(shmem_my_pe()));
  const Symmetric<T> greatest(Memory::kHeap, count);
  const Symmetric<T> least(Memory::kHeap, count);
  source[shmem_my_pe()] = std::numeric_limits<T>::quiet_NaN();
  shmem_barrier_all();
  shmem_max_reduce(SHMEM_TEAM_WORLD, greatest.data(), source.data(), count);
  shmem_min_reduce(SHMEM_TEAM_WORLD, least.data(), source.data(), count);
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    EXPECT_TRUE(std::isnan(greatest[pe]) && std::isnan(least[pe])) << "the NaN of PE " << pe;
  }
  EXPECT_EQ(greatest[count - 1], shmem_n_pes() - 1);
  EXPECT_EQ(least[count - 1], 0);
}

TEST(Extremes, AreNanIfAnyPeHasANan) {
  for (const size_t count : {static_cast<size_t>(shmem_n_pes()) + 1, size_t{5000}}) {
    expect_nans_to_win<float>(count);
    expect_nans_to_win<double>(count);
    expect_nans_to_win<long double>(count);
  }
}

// Rank 0 has nothing to wait for, so it may get many calls ahead of the others.
TEST(Scan, NeedsNoSyncBetweenCalls) {
  for_each_team([](const Scene& scene) {
    std::vector<long> expected(200);
    for (long call = 0; call < std::ssize(expected); ++call) {
      const bool inclusive = call % 3 != 0;
      *scene.source<long>() = call;
      (inclusive ? shmem_long_sum_inscan : shmem_long_sum_exscan)(
          scene.team, scene.dest<long>() + call, scene.source<long>(), 1);
      expected[call] = call * (scene.rank + (inclusive ? 1 : 0));
    }
    expect_elements("scans", scene.dest<long>(), expected);
  });
}

TEST(ActiveSetReduce, EveryOperationRestoresPSyncAndStaysInsidePWrk) {
  for_each_active_set([](const Scene& scene) {
    OLD_INTEGER_TYPES(TYPED_WITH, and_to_all, check, Op::kAnd);
    OLD_INTEGER_TYPES(TYPED_WITH, or_to_all, check, Op::kOr);
    OLD_INTEGER_TYPES(TYPED_WITH, xor_to_all, check, Op::kXor);
    OLD_ORDERED_TYPES(TYPED_WITH, max_to_all, check, Op::kMax);
    OLD_ORDERED_TYPES(TYPED_WITH, min_to_all, check, Op::kMin);
    OLD_ARITHMETIC_TYPES(TYPED_WITH, sum_to_all, check, Op::kSum);
    OLD_ARITHMETIC_TYPES(TYPED_WITH, prod_to_all, check, Op::kProd);
  });
}

TEST(ActiveSetReduce, WorksAtEverySize) {
  for_each_active_set([](const Scene& scene) {
    for (const size_t count : kCounts)
      check_count<int>(scene, CALL(int_sum_to_all), Op::kSum, count);
  });
}

TEST(ActiveSetReduce, AlternatingWorkArraysNeedNoSyncBetweenCalls) {
  for_each_active_set([](const Scene& scene) {
    constexpr long kArrays = SHMEM_REDUCE_SYNC_SIZE + SHMEM_REDUCE_MIN_WRKDATA_SIZE;
    std::fill_n(scene.spare<long>(), 2 * kArrays, SHMEM_SYNC_VALUE);
    scene.barrier();
    std::vector<long> expected(100);
    for (long call = 0; call < std::ssize(expected); ++call) {
      long* psync = scene.spare<long>() + call % 2 * kArrays;
      *scene.source<long>() = call + scene.rank;
      shmem_long_max_to_all(scene.dest<long>() + call, scene.source<long>(), 1, scene.members.start,
                            scene.members.log_stride(), scene.size(),
                            psync + SHMEM_REDUCE_SYNC_SIZE, psync);
      expected[call] = call + scene.size() - 1;
    }
    expect_elements("maxima", scene.dest<long>(), expected);
  });
}

}  // namespace
}  // namespace pgas::test
