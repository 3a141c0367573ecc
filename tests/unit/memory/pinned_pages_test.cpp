#include "memory/pinned_pages.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/os/mapping.hpp"
#include "memory/allocator.hpp"

namespace pgas::test {
namespace {

// A heap whose adapter only keeps count. Its memory is never touched.
class PinnedHeap final : Allocator::Observer, Registrar {
 public:
  size_t allocate(size_t bytes) {
    const size_t offset = blocks_.allocate(bytes, kCacheLine).value();
    EXPECT_TRUE(pages_.pin());
    live[offset] = bytes;
    live_bytes += bytes;
    unpin_excess();
    return offset;
  }

  void shrink(size_t offset, size_t bytes) {
    bytes == 0 ? blocks_.release(offset) : static_cast<void>(blocks_.resize(offset, bytes));
    live_bytes -= std::exchange(live[offset], bytes) - bytes;
    if (bytes == 0) live.erase(offset);
    unpin_excess();
  }

  bool covers_every_block() const {
    return std::ranges::all_of(live, [this](const auto& block) {
      return pinned.gaps_within({block.first, block.first + block.second}).empty();
    });
  }

  std::map<size_t, size_t> live;  // From offsets to sizes, as is `regions`.
  std::map<size_t, size_t> regions;
  size_t live_bytes = 0;
  Intervals pinned;
  size_t bytes_registered = 0;
  size_t bytes_returned = 0;
  bool refuses_to_shrink = false;

 private:
  void unpin_excess() {
    for (const Interval& pages : pages_.unpin_excess()) {
      EXPECT_TRUE(pinned.parts_within(pages).empty()) << "a pinned page would be discarded";
      bytes_returned += pages.size();
    }
  }

  void taken(Interval bytes, Interval gap) override { pages_.taken(bytes, gap); }
  void given_back(Interval bytes, Interval gap) override { pages_.given_back(bytes, gap); }

  bool pins_memory() const noexcept override { return true; }
  bool register_memory(Location start, std::span<std::byte> memory) override {
    add({start.offset, start.offset + memory.size()});
    return true;
  }
  bool shrink_region(Location start, std::span<const Interval> parts) override {
    if (refuses_to_shrink) return false;
    pinned.remove({start.offset, start.offset + regions.extract(start.offset).mapped()});
    for (const Interval& part : parts) add(part);
    return true;
  }
  void add(Interval region) {
    EXPECT_TRUE(pinned.parts_within(region).empty()) << "two regions overlap";
    EXPECT_LE(region.size(), kGiB);
    regions[region.start] = region.size();
    pinned.add(region);
    bytes_registered += region.size();
  }

  Mapping memory_ = Mapping::anonymous(64 * kGiB);
  PinnedPages pages_{Segment::kHeap, memory_.bytes(), *this, /*huge_pages=*/false};
  Allocator blocks_{memory_.size(), this};
};

// Half of what a PE's two heaps may have together.
size_t bound_for(size_t live) { return live + std::max(4 * kMiB, live / 16) + 2 * page_size(); }

TEST(PinnedPages, StayCloseToOneBlockOfAnySize) {
  for (const size_t bytes : {size_t{8}, 3 * kMiB, 513 * kMiB, 1100 * kMiB, 33 * kGiB}) {
    PinnedHeap heap;
    const size_t block = heap.allocate(bytes);
    EXPECT_TRUE(heap.covers_every_block());
    EXPECT_LE(heap.pinned.size(), bound_for(bytes));
    heap.shrink(block, 0);
    EXPECT_LE(heap.pinned.size(), bound_for(0));
    EXPECT_GE(heap.bytes_returned + bound_for(0), bytes);
  }
}

TEST(PinnedPages, LeaveLargeBlocksThatAreFreedBetweenSmallOnes) {
  PinnedHeap heap;
  std::vector<size_t> large;
  for (int pair = 0; pair < 100; ++pair) {
    large.push_back(heap.allocate(17 * kMiB));
    heap.allocate(64);
  }
  for (const size_t block : large) heap.shrink(block, 0);
  EXPECT_TRUE(heap.covers_every_block());
  EXPECT_LE(heap.pinned.size(), bound_for(100 * page_size()));
}

TEST(PinnedPages, TakeFewRegionsForManySmallBlocks) {
  PinnedHeap heap;
  for (size_t block = 0; block < 4 * kGiB / (64 * kKiB); ++block) heap.allocate(64 * kKiB);
  EXPECT_LE(heap.regions.size(), 200U);
  EXPECT_EQ(heap.bytes_registered, heap.pinned.size());
}

TEST(PinnedPages, RegisterOnceForALoopOverASmallBlock) {
  PinnedHeap heap;
  heap.allocate(100);
  for (int round = 0; round < 100; ++round) heap.shrink(heap.allocate(3 * kMiB), 0);
  EXPECT_EQ(heap.bytes_registered, 4 * kMiB);
}

TEST(PinnedPages, CoverEveryBlockAndLittleElseThroughRandomCalls) {
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    std::mt19937_64 random(seed);
    PinnedHeap heap;
    // Whole quarters of a MiB leave no gap that is too small to cut out.
    const size_t unit = seed % 2 == 0 ? 256 * kKiB : 1;
    for (int step = 0; step < 300; ++step) {
      heap.refuses_to_shrink = unit == 1 && random() % 8 == 0;
      if (heap.live.empty() || random() % 2 == 0) {
        heap.allocate(round_up(1 + random() % (size_t{1} << (random() % 29)), unit));
      } else {
        const auto [offset, bytes] =
            *std::next(heap.live.begin(), static_cast<ptrdiff_t>(random() % heap.live.size()));
        heap.shrink(offset, random() % 4 == 0 ? round_down(bytes / 3, unit) : 0);
      }
      ASSERT_TRUE(heap.covers_every_block()) << "with seed " << seed;
      ASSERT_TRUE(unit == 1 || heap.pinned.size() <= bound_for(heap.live_bytes)) << seed;
    }
  }
}

}  // namespace
}  // namespace pgas::test
