#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <climits>
#include <numeric>
#include <set>
#include <thread>

#include "unit/generators.hpp"

namespace pgas::test {
namespace {

using coll::Team;
using Pes = std::vector<int>;

Pes listed(const coll::Members& set) {
  Pes pes;
  for (int rank = 0; rank < set.size(); ++rank) pes.push_back(set.pe(rank));
  return pes;
}

// A split as the standard words it. Empty if it names a PE twice, or one that is not there.
Pes picked(const Pes& parent, int start, int stride, int size) {
  Pes pes;
  for (int i = 0; i < size; ++i) {
    const int index = start + i * stride;
    if (index < 0 || index >= std::ssize(parent) || (i > 0 && stride == 0)) return {};
    pes.push_back(parent[index]);
  }
  return pes;
}

PeSet any_subset(const PeSet& parent) {
  const int start = any_between(0, parent.size - 1);
  const int stride = *rc::gen::element(-3, -2, -1, 1, 2, 3);
  const int room = (stride > 0 ? parent.size - 1 - start : start) / std::abs(stride) + 1;
  return parent.subset(start, stride, any_between(1, room)).value();
}

RC_GTEST_PROP(Split, PicksThePesThatTheStandardSaysAtAnyDepth, ()) {
  const int n_pes = any_between(1, 40);
  PeSet set{0, 1, n_pes};
  Pes model = listed(set);
  for (int attempt = 0; attempt < 20; ++attempt) {
    const int start = any_between(-1, set.size);
    const int stride = any_between(-4, 4);
    const int size = any_between(-1, set.size + 1);
    const Pes expected = picked(model, start, stride, size);
    const auto subset = set.subset(start, stride, size);
    RC_ASSERT(subset.has_value() == !expected.empty());
    if (!subset) continue;
    set = *subset;
    model = expected;
    RC_ASSERT(listed(set) == model);
    for (int pe = 0; pe < n_pes; ++pe) {
      const auto found = std::ranges::find(model, pe);
      RC_ASSERT(set.rank_of(pe) == (found == model.end() ? -1 : found - model.begin()));
    }
  }
}

TEST(Split, RefusesAStrideThatWouldWrapAround) {
  const PeSet world{0, 1, 8};
  EXPECT_FALSE(world.subset(0, INT_MIN, 3));
  EXPECT_FALSE(world.subset(2, INT_MAX, 3));
}

RC_GTEST_PROP(Split, In2DGivesEachPeItsRowAndColumn, ()) {
  const PeSet parent = any_subset({0, 1, 60});
  const int width = any_between(1, parent.size);
  const int rank = any_between(0, parent.size - 1);
  Pes row;
  Pes column;
  for (int other = 0; other < parent.size; ++other) {
    if (other / width == rank / width) row.push_back(parent.pe(other));
    if (other % width == rank % width) column.push_back(parent.pe(other));
  }
  RC_ASSERT(listed(parent.row(rank, width)) == row);
  RC_ASSERT(listed(parent.column(rank, width)) == column);
}

// Only a team whose members share a slot and a turn can get this right.
void expect_working(Team& team, int64_t salt) {
  const Pes pes = listed(team.members());
  const int64_t pe = team.router().pe();
  const Team::Values expected{std::ranges::max(pes) + salt, -std::ranges::min(pes) + salt, salt};
  EXPECT_EQ(team.allreduce_max({pe + salt, -pe + salt, salt}), expected);
}

RC_GTEST_PROP(Teams, WorkHoweverTheyAreMadeAndDestroyed, ()) {
  const JobShape shape = any_shape(6);
  struct Step {
    PeSet members;
    size_t place;  // Whose team it replaces.
  };
  std::vector<Step> steps(12);
  for (Step& step : steps) step = {any_subset({0, 1, shape.pes}), any_between<size_t>(0, 3)};

  FakeJob(shape).run([&](FakePe& self) {
    std::array<Team*, 4> live{};
    int64_t salt = 0;
    for (const Step& step : steps) {
      if (live[step.place] != nullptr) self.teams().destroy(*live[step.place]);
      live[step.place] = self.teams().split(self.world(), step.members).value();
      EXPECT_EQ(live[step.place] != nullptr, step.members.rank_of(self.pe()) >= 0);
      for (Team* team : live) {
        salt += 100;
        if (team != nullptr) expect_working(*team, salt);
      }
    }
  });
  RC_ASSERT(!testing::Test::HasFailure());
}

TEST(Teams, SplitByThreadsAtOnceGetDifferentSlots) {
  constexpr int kThreads = 3;
  constexpr int kSplits = 20;
  FakeJob({.pes = 3, .pes_per_node = 2, .threaded = true}).run([](FakePe& self) {
    const PeSet all = self.world().members().ranks();
    std::array<std::vector<Team*>, kThreads> made;
    for (auto& teams : made) teams.push_back(self.teams().split(self.world(), all).value());
    {
      std::vector<std::jthread> threads;
      threads.reserve(kThreads);
      for (auto& teams : made) {
        threads.emplace_back([&] {
          for (int i = 0; i < kSplits; ++i) {
            teams.push_back(self.teams().split(*teams.back(), all).value());
            expect_working(*teams.back(), i);
          }
        });
      }
    }
    std::set<int> slots;
    for (const auto& teams : made) {
      for (const Team* team : teams) slots.insert(team->slot());
    }
    EXPECT_EQ(slots.size(), kThreads * (kSplits + 1));
  });
}

}  // namespace
}  // namespace pgas::test
