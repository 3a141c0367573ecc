#include "caf/pending_puts.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <memory>
#include <set>

#include "unit/generators.hpp"

namespace pgas::test {
namespace {

using caf::PendingPuts;
using caf::Range;

constexpr int kPes = 3;

// Never missing an overlap keeps the program order. Being exact about small puts keeps it cheap.
RC_GTEST_PROP(PendingPuts, MissNoOverlapAndAreExactAboutSmallPuts, ()) {
  const auto puts = std::make_unique<PendingPuts>(kPes);
  std::set<std::pair<int, uintptr_t>> written;
  const auto longest = any_between(0, 1) == 0 ? uintptr_t{64} : uintptr_t{300};
  for (int step = 0; step < 60; ++step) {
    const int pe = any_between(0, kPes - 1);
    const auto begin = any_between<uintptr_t>(1000, 3000);
    const Range range{begin, begin + any_between<uintptr_t>(1, longest)};
    const bool overlaps =
        written.lower_bound({pe, range.begin}) != written.lower_bound({pe, range.end});
    RC_ASSERT(puts->overlaps(pe, range) == overlaps || (!overlaps && longest > 64));

    if (any_between(0, 29) == 0) {
      puts->clear();
      written.clear();
    } else {
      puts->add(pe, range);
      for (uintptr_t byte = range.begin; byte < range.end; ++byte) written.emplace(pe, byte);
    }
  }
}

TEST(PendingPuts, RunOutOfRoomAndRegainIt) {
  const auto puts = std::make_unique<PendingPuts>(kPes);
  uintptr_t count = 0;
  for (; puts->has_room(); ++count) puts->add(1, {count * 128 + 60, count * 128 + 68});
  EXPECT_EQ(count, 1024);
  EXPECT_TRUE(puts->overlaps(1, {67, 70}));
  EXPECT_FALSE(puts->overlaps(1, {68, 70}));
  puts->clear();
  EXPECT_TRUE(puts->has_room());
  EXPECT_FALSE(puts->overlaps(1, {67, 70}));
}

}  // namespace
}  // namespace pgas::test
