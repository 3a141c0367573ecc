// Gathers and scatters by lists of indices.
#include <shmemx.h>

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

TEST(Indexed, WithNoIndicesNeedsNoMemoryAndYieldsNoRequest) {
  auto* request = reinterpret_cast<pgas_request>(1);
  shmemx_gather(nullptr, nullptr, nullptr, 0, 8, next_pe(), &request);
  EXPECT_EQ(request, nullptr);
}

}  // namespace
}  // namespace pgas::test
