// Gathers and scatters by lists of indices.
#include <shmemx.h>

#include <atomic>
#include <limits>
#include <numeric>
#include <random>

#include "messages/messaging.h"

namespace pgas::test {
namespace {

// The larger ones take more than one pack, and elements that no pack takes.
void for_each_list(
    const std::function<void(size_t bytes, const std::vector<size_t>&, pgas_request*)>& body) {
  std::mt19937 random(2026);
  for (const auto& [bytes, count] :
       {std::pair<size_t, size_t>{8, 1}, {3, 40}, {8, sized(6000)}, {600, 20}}) {
    std::vector<size_t> indices(count + count / 4);
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::shuffle(indices, random);
    indices.resize(count);
    pgas_request request = nullptr;
    body(bytes, indices, nullptr);
    body(bytes, indices, &request);
  }
}

constexpr size_t kArea = size_t{60} << 10;

TEST(Indexed, GathersExactlyTheElements) {
  for_each_memory([](Memory memory) {
    const Symmetric<std::byte> source(memory, kArea);
    std::copy_n(pattern(shmem_my_pe()), kArea, source.data());
    shmem_barrier_all();
    for_each_list([&](size_t bytes, const std::vector<size_t>& indices, pgas_request* request) {
      std::vector<std::byte> expected;
      for (const size_t index : indices)
        std::copy_n(pattern(next_pe()) + index * bytes, bytes, std::back_inserter(expected));
      expected.push_back(kUntouched);
      std::vector dest(expected.size(), kUntouched);
      shmemx_gather(dest.data(), source.data(), indices.data(), indices.size(), bytes, next_pe(),
                    request);
      if (request != nullptr) pgas_wait(request, nullptr);
      EXPECT_TRUE(dest == expected) << indices.size() << " of " << bytes;
    });
  });
}

TEST(Indexed, ScattersExactlyTheElements) {
  for_each_memory([](Memory memory) {
    for_each_list([&](size_t bytes, const std::vector<size_t>& indices, pgas_request* request) {
      const Symmetric<std::byte> dest(memory, kArea, kUntouched);
      shmemx_scatter(dest.data(), pattern(shmem_my_pe()), indices.data(), indices.size(), bytes,
                     next_pe(), request);
      request != nullptr ? static_cast<void>(pgas_wait(request, nullptr)) : shmem_quiet();
      shmem_sync_all();
      std::vector expected(kArea, kUntouched);
      for (size_t place = 0; place < indices.size(); ++place) {
        std::copy_n(pattern(previous_pe()) + place * bytes, bytes,
                    &expected[indices[place] * bytes]);
      }
      EXPECT_TRUE(std::vector(dest.data(), dest.data() + kArea) == expected)
          << indices.size() << " of " << bytes;
    });
  });
}

// All PEs add to the same few elements of PE 0's, and integers also get the standard's atomics.
template <class T>
void expect_exact_sums(int type) {
  constexpr size_t kElements = 3;
  const size_t each = sized(300);
  for_each_memory([&](Memory memory) {
    const Symmetric<T> sums(memory, kElements + 1);
    std::vector<size_t> indices(kElements * each);
    std::vector<T> addends(indices.size());
    for (size_t place = 0; place < indices.size(); ++place) {
      indices[place] = place % kElements;
      addends[place] = static_cast<T>(indices[place]) - 1;
    }
    pgas_request request = nullptr;
    shmemx_scatter_add(sums.data(), addends.data(), indices.data(), indices.size(), type, 0,
                       &request);
    if constexpr (std::is_integral_v<T>) shmem_atomic_add(sums.data(), 5, 0);
    pgas_wait(&request, nullptr);
    shmem_barrier_all();
    if (shmem_my_pe() != 0) return;
    const auto all = static_cast<T>(each * shmem_n_pes());
    const T atomics = std::is_integral_v<T> ? static_cast<T>(5 * shmem_n_pes()) : 0;
    EXPECT_EQ(std::vector(sums.data(), sums.data() + kElements + 1),
              (std::vector<T>{atomics - all, 0, all, 0}));
  });
}

TEST(Indexed, AddsAtomicallyInEveryType) {
  expect_exact_sums<int32_t>(SHMEMX_INT32);
  expect_exact_sums<int64_t>(SHMEMX_INT64);
  expect_exact_sums<float>(SHMEMX_FLOAT);
  expect_exact_sums<double>(SHMEMX_DOUBLE);
}

// Each PE updates the next one's elements, with no fence between operators that do not commute.
template <class T>
void expect_updates_in_order(int type) {
  using Wide = std::conditional_t<std::is_integral_v<T>, __int128_t, T>;
  const auto combine = [](int op, Wide old, Wide operand) -> Wide {
    if constexpr (std::is_integral_v<T>) {
      if (op == SHMEMX_AND) return old & operand;
      if (op == SHMEMX_OR) return old | operand;
      if (op == SHMEMX_XOR) return old ^ operand;
      if (op == SHMEMX_MULTIPLY) return static_cast<uint64_t>(old) * static_cast<uint64_t>(operand);
    }
    if (op == SHMEMX_MULTIPLY) return old * operand;
    if (op == SHMEMX_DIVIDE) return old / operand;
    if (op == SHMEMX_MIN) return std::min(old, operand);
    return op == SHMEMX_MAX ? std::max(old, operand) : old + operand;
  };
  constexpr size_t kElements = 40;
  constexpr int kOperators = std::is_integral_v<T> ? SHMEMX_XOR : SHMEMX_MAX;
  const Symmetric<T> elements(Memory::kHeap, kElements, std::numeric_limits<T>::lowest());
  std::vector<T> expected(elements.data(), elements.data() + kElements);
  shmem_barrier_all();
  std::mt19937 random(type);
  for (int call = 0; call < 3 * kOperators; ++call) {
    const int op = (call + SHMEMX_DIVIDE - 1) % kOperators + 1;
    std::vector<size_t> indices(1 + random() % 30);
    std::vector<T> operands;
    for (size_t& index : indices) {
      index = random() % kElements;
      operands.push_back(
          static_cast<T>(call == 0 ? -1 : static_cast<int>(random() % 100) * 2 - 99));
      expected[index] = static_cast<T>(combine(op, expected[index], operands.back()));
    }
    shmemx_scatter_update(elements.data(), operands.data(), indices.data(), indices.size(), type,
                          op, next_pe(), nullptr);
  }
  shmem_barrier_all();
  EXPECT_EQ(std::vector(elements.data(), elements.data() + kElements), expected) << "type " << type;
}

TEST(Indexed, UpdatesInOrderWithEveryOperatorAndType) {
  expect_updates_in_order<int8_t>(SHMEMX_INT8);
  expect_updates_in_order<uint8_t>(SHMEMX_UINT8);
  expect_updates_in_order<int16_t>(SHMEMX_INT16);
  expect_updates_in_order<uint16_t>(SHMEMX_UINT16);
  expect_updates_in_order<int32_t>(SHMEMX_INT32);
  expect_updates_in_order<uint32_t>(SHMEMX_UINT32);
  expect_updates_in_order<int64_t>(SHMEMX_INT64);
  expect_updates_in_order<uint64_t>(SHMEMX_UINT64);
  expect_updates_in_order<float>(SHMEMX_FLOAT);
  expect_updates_in_order<double>(SHMEMX_DOUBLE);
}

// Under PGAS_ATOMICS=nic, an adapter that executed them would neither pack nor be atomic with a
// CPU.
TEST(Indexed, UpdatesArePackedAndAtomicWithTheOwnersCpu) {
  const Symmetric<int64_t> sum(Memory::kHeap);
  const std::vector<size_t> indices(sized(5000));
  const std::vector<int64_t> ones(indices.size(), 1);
  uint64_t before = 0;
  uint64_t after = 0;
  pgas_counter("net.bundle_records", &before);
  shmemx_scatter_update(sum.data(), ones.data(), indices.data(), indices.size(), SHMEMX_INT64,
                        SHMEMX_ADD, next_pe(), nullptr);
  for (const int64_t one : ones) std::atomic_ref(sum[0]) += one;
  shmem_barrier_all();
  pgas_counter("net.bundle_records", &after);
  EXPECT_EQ(sum[0], 2 * std::ssize(ones));
  if (shmem_team_translate_pe(SHMEM_TEAM_WORLD, next_pe(), SHMEM_TEAM_SHARED) < 0) {
    EXPECT_GE(after - before, ones.size());
  }
}

TEST(Indexed, WithNoIndicesNeedsNoMemoryAndYieldsNoRequest) {
  auto* request = reinterpret_cast<pgas_request>(1);
  shmemx_gather(nullptr, nullptr, nullptr, 0, 8, next_pe(), &request);
  EXPECT_EQ(request, nullptr);
}

}  // namespace
}  // namespace pgas::test
