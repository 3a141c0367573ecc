// Copies of array sections, against a model that moves one element at a time.
#include <shmemx.h>

#include <random>

#include "messages/messaging.h"

namespace pgas::test {
namespace {

constexpr size_t kArea = size_t{64} << 10;

struct Section {
  size_t element_bytes;
  std::vector<shmemx_dimension> dimensions;
  size_t first_dest = 0;
  size_t first_source = 0;

  int rank() const { return static_cast<int>(dimensions.size()); }

  void copy(std::byte* dest, const std::byte* source, size_t depth = 0) const {
    if (depth == dimensions.size()) {
      std::copy_n(source + first_source, element_bytes, dest + first_dest);
      return;
    }
    const auto [count, dest_stride, source_stride] = dimensions[depth];
    for (size_t i = 0; i < count; ++i, dest += dest_stride, source += source_stride) {
      copy(dest, source, depth + 1);
    }
  }
};

// Some dimensions are packed, so that they can be joined. Some run backwards, or repeat the source.
Section random_section(std::mt19937& random) {
  const auto below = [&](size_t limit) { return static_cast<ptrdiff_t>(random() % limit); };
  Section section{std::array<size_t, 5>{1, 3, 4, 8, 16}[below(5)], {}};
  auto dest_span = static_cast<ptrdiff_t>(section.element_bytes);
  ptrdiff_t source_span = dest_span;
  const auto stride = [&](ptrdiff_t& span, ptrdiff_t count, size_t& first) {
    const ptrdiff_t step = span + (below(2) == 0 ? 0 : below(9));
    span = step * count;
    if (below(4) != 0) return step;
    first += step * (count - 1);
    return -step;
  };
  for (auto left = below(5); left > 0; --left) {
    const ptrdiff_t count = 1 + below(5);
    const ptrdiff_t dest = stride(dest_span, count, section.first_dest);
    const ptrdiff_t source = below(8) == 0 ? 0 : stride(source_span, count, section.first_source);
    section.dimensions.push_back({static_cast<size_t>(count), dest, source});
  }
  std::ranges::shuffle(section.dimensions, random);
  return section;
}

// Every other round has a request.
void for_each_section(const std::function<void(const Section&, pgas_request*)>& body) {
  std::mt19937 random(2026);
  for (int round = 0; round < sized(100); ++round) {
    SCOPED_TRACE(round);
    pgas_request request = nullptr;
    body(random_section(random), round % 2 == 0 ? &request : nullptr);
  }
}

std::vector<std::byte> expected_from(int pe, const Section& section) {
  std::vector<std::byte> expected(kArea, kUntouched);
  section.copy(expected.data(), pattern(pe));
  return expected;
}

TEST(Strided, PutsExactlyTheSection) {
  for_each_memory([](Memory memory) {
    for_each_section([&](const Section& section, pgas_request* request) {
      const Symmetric<std::byte> dest(memory, kArea, kUntouched);
      shmemx_put_strided(&dest[section.first_dest], pattern(shmem_my_pe()) + section.first_source,
                         section.element_bytes, section.dimensions.data(), section.rank(),
                         next_pe(), request);
      request != nullptr ? static_cast<void>(pgas_wait(request, nullptr)) : shmem_quiet();
      shmem_sync_all();
      EXPECT_TRUE(std::vector(dest.data(), dest.data() + kArea) ==
                  expected_from(previous_pe(), section));
    });
  });
}

TEST(Strided, GetsExactlyTheSection) {
  for_each_memory([](Memory memory) {
    const Symmetric<std::byte> source(memory, kArea);
    std::copy_n(pattern(shmem_my_pe()), kArea, source.data());
    shmem_barrier_all();
    for_each_section([&](const Section& section, pgas_request* request) {
      std::vector<std::byte> dest(kArea, kUntouched);
      shmemx_get_strided(&dest[section.first_dest], &source[section.first_source],
                         section.element_bytes, section.dimensions.data(), section.rank(),
                         next_pe(), request);
      if (request != nullptr) pgas_wait(request, nullptr);
      EXPECT_TRUE(dest == expected_from(next_pe(), section));
    });
  });
}

TEST(Strided, WithAnEmptyDimensionCopiesNothing) {
  const Symmetric<long> dest(Memory::kHeap, 2, -1);
  const std::array<shmemx_dimension, 2> dimensions{{{2, 8, 8}, {0, 16, 16}}};
  shmemx_put_strided(dest.data(), pattern(0), 8, dimensions.data(), 2, next_pe(), nullptr);
  shmem_barrier_all();
  EXPECT_EQ(dest[0], -1);
}

}  // namespace
}  // namespace pgas::test
