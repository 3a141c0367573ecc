#include "core/placement.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "unit/generators.hpp"

namespace pgas::test {
namespace {

using Nodes = std::vector<PeSet>;

TEST(Placement, MakesAHostOneNodeInBlocksAndInRoundRobin) {
  EXPECT_EQ(Placement::nodes_of(std::vector{4, 5, 6}, 99), (Nodes{{4, 1, 3}}));
  EXPECT_EQ(Placement::nodes_of(std::vector{1, 4, 7}, 99), (Nodes{{1, 3, 3}}));
}

TEST(Placement, SplitsAHostWhereTheSpacingChangesOrANodeIsFull) {
  EXPECT_EQ(Placement::nodes_of(std::vector{0, 1, 4, 5}, 99), (Nodes{{0, 1, 2}, {4, 1, 2}}));
  EXPECT_EQ(Placement::nodes_of(std::vector{0, 2, 4}, 2), (Nodes{{0, 2, 2}, {4, 1, 1}}));
}

RC_GTEST_PROP(Placement, NeedsNoTableForBlocksOrRoundRobin, (bool round_robin)) {
  const int n_pes = any_between(1, 40);
  const int width = any_between(1, n_pes);
  const Placement table = Placement::irregular(
      n_pes, n_pes, [&](int pe) { return std::to_string(round_robin ? pe % width : pe / width); });
  const Placement pattern = Placement::repeating(table.neighbours_of(0), n_pes);
  std::vector<int> lowest;
  for (int pe = 0; pe < n_pes; ++pe) {
    RC_ASSERT(pattern.neighbours_of(pe) == table.neighbours_of(pe));
    RC_ASSERT(pattern.node_of(pe) == table.node_of(pe));
    if (table.node_of(pe) == pe) lowest.push_back(pe);
  }
  RC_ASSERT(pattern.in_blocks() == table.in_blocks());
  RC_ASSERT(pattern.lowest_pes().value().size == std::ssize(lowest));
  for (int rank = 0; const int pe : lowest) RC_ASSERT(pattern.lowest_pes()->pe(rank++) == pe);
  for (const Placement* each : {&pattern, &table}) {
    RC_ASSERT(each->n_nodes() == std::ssize(lowest));
    for (int pe = 0; pe < n_pes; ++pe) {
      RC_ASSERT(lowest.at(static_cast<size_t>(each->node_number(pe))) == table.node_of(pe));
      RC_ASSERT(each->lowest_pe_of(each->node_number(pe)) == table.node_of(pe));
    }
  }
}

}  // namespace
}  // namespace pgas::test
