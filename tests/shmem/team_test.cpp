#include <gtest/gtest.h>
#include <shmem.h>

#include <algorithm>
#include <climits>
#include <numeric>
#include <vector>

#include "support/job.h"
#include "support/values.h"

namespace pgas::test {
namespace {

using Pes = std::vector<int>;

Pes world_pes() {
  Pes pes(shmem_n_pes());
  std::iota(pes.begin(), pes.end(), 0);
  return pes;
}

Pes select(const Pes& parent, Members members) {
  Pes pes(members.size);
  for (int rank = 0; rank < members.size; ++rank) pes[rank] = parent[members.pe(rank)];
  return pes;
}

int rank_in(const Pes& pes, int pe) {
  const auto found = std::find(pes.begin(), pes.end(), pe);
  return found == pes.end() ? -1 : static_cast<int>(found - pes.begin());
}

class Teams : public testing::Test {
 protected:
  // Checks the queries, and that a collective reaches exactly these PEs in this order.
  void expect_team(shmem_team_t team, const Pes& pes) {
    const int rank = rank_in(pes, shmem_my_pe());
    if (rank < 0) {
      EXPECT_EQ(team, SHMEM_TEAM_INVALID);
      return;
    }
    EXPECT_NE(team, SHMEM_TEAM_INVALID);
    EXPECT_EQ(shmem_team_my_pe(team), rank);
    EXPECT_EQ(shmem_team_n_pes(team), std::ssize(pes));
    for (int pe = 0; pe < shmem_n_pes(); ++pe) {
      EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team), rank_in(pes, pe));
    }
    for (int member = 0; member < std::ssize(pes); ++member) {
      EXPECT_EQ(shmem_team_translate_pe(team, member, SHMEM_TEAM_WORLD), pes[member]);
    }
    std::fill_n(gathered_.data(), pes.size(), -1);
    EXPECT_EQ(shmem_team_sync(team), 0);
    EXPECT_EQ(shmem_int_fcollect(team, gathered_.data(), own_pe_.data(), 1), 0);
    expect_elements("members", gathered_.data(), pes);
  }

  void check_grid(shmem_team_t parent, const Pes& pes, int xrange) {
    SCOPED_TRACE(testing::Message() << "xrange " << xrange);
    shmem_team_t row = SHMEM_TEAM_INVALID;
    shmem_team_t column = SHMEM_TEAM_INVALID;
    EXPECT_EQ(shmem_team_split_2d(parent, xrange, nullptr, 0, &row, nullptr, 0, &column), 0);
    const int me = rank_in(pes, shmem_my_pe());
    Pes in_row;
    Pes in_column;
    for (int rank = 0; rank < std::ssize(pes); ++rank) {
      if (rank / xrange == me / xrange) in_row.push_back(pes[rank]);
      if (rank % xrange == me % xrange) in_column.push_back(pes[rank]);
    }
    expect_team(row, in_row);
    expect_team(column, in_column);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
  }

 private:
  Symmetric<int> own_pe_{Memory::kHeap, 1, shmem_my_pe()};
  Symmetric<int> gathered_{Memory::kHeap, static_cast<size_t>(shmem_n_pes())};
};

TEST_F(Teams, WorldHoldsEveryPeInOrder) { expect_team(SHMEM_TEAM_WORLD, world_pes()); }

TEST_F(Teams, SharedHoldsThisPeAndIsAHandleOfItsOwn) {
  static shmem_team_t shared = SHMEM_TEAM_SHARED;
  EXPECT_NE(shared, SHMEM_TEAM_WORLD);
  Pes pes;
  for (int pe = 0; pe < shmem_n_pes(); ++pe) {
    if (shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, shared) >= 0) pes.push_back(pe);
  }
  expect_team(shared, pes);

  const Members last = {shmem_team_n_pes(shared) - 1, 1, 1};
  expect_team(Team(last, shared).get(), select(pes, last));
}

TEST_F(Teams, EveryValidTripletSelectsItsMembers) {
  const int n_pes = shmem_n_pes();
  for (int start = 0; start < n_pes; ++start) {
    for (const int stride : {-3, -2, -1, 1, 2, 3}) {
      for (Members members = {start, stride, 1};
           members.pe(members.size - 1) >= 0 && members.pe(members.size - 1) < n_pes;
           ++members.size) {
        SCOPED_TRACE(testing::Message() << members.size << " from " << start << " by " << stride);
        expect_team(Team(members).get(), select(world_pes(), members));
      }
    }
  }
}

TEST_F(Teams, ATeamOfOneTakesAnyStride) {
  const int last = shmem_n_pes() - 1;
  for (const int stride : {0, 1000, -1000}) expect_team(Team({last, stride, 1}).get(), {last});
}

TEST_F(Teams, SplitsOfSplitsCompose) {
  const Team reversed(Members::reversed());
  const Pes reversed_pes = select(world_pes(), Members::reversed());
  const Team alternate(Members::every_other(), reversed.get());
  const Pes alternate_pes = select(reversed_pes, Members::every_other());
  expect_team(alternate.get(), alternate_pes);
  if (alternate.get() == SHMEM_TEAM_INVALID) return;

  const int size = static_cast<int>(alternate_pes.size());
  const Members backwards = {size - 1, -1, size};
  expect_team(Team(backwards, alternate.get()).get(), select(alternate_pes, backwards));
  for (int rank = 0; rank < shmem_n_pes(); ++rank) {
    EXPECT_EQ(shmem_team_translate_pe(reversed.get(), rank, alternate.get()),
              rank_in(alternate_pes, reversed_pes[rank]));
  }
}

TEST_F(Teams, AChildOutlivesItsParent) {
  shmem_team_t child = SHMEM_TEAM_INVALID;
  {
    const Team parent(Members::reversed());
    EXPECT_EQ(shmem_team_split_strided(parent.get(), 0, 1, shmem_n_pes(), nullptr, 0, &child), 0);
  }
  const Team unrelated(Members::every_other());
  expect_team(child, select(world_pes(), Members::reversed()));
  shmem_team_destroy(child);
}

// Each PE is then in a different number of teams, and still all must agree on the next one.
TEST_F(Teams, OverlappingTeamsLiveAndDieInAnyOrder) {
  std::vector<std::pair<shmem_team_t, Pes>> teams;
  for (size_t step = 0; step < 60; ++step) {
    const int start = static_cast<int>(random_bits(1, step) % shmem_n_pes());
    const int size = 1 + static_cast<int>(random_bits(2, step) % (shmem_n_pes() - start));
    shmem_team_t team = SHMEM_TEAM_INVALID;
    EXPECT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, 1, size, nullptr, 0, &team), 0);
    teams.emplace_back(team, select(world_pes(), {start, 1, size}));

    const auto chosen = teams.begin() + static_cast<ptrdiff_t>(random_bits(3, step) % teams.size());
    expect_team(chosen->first, chosen->second);
    if (step % 3 != 0) {
      shmem_team_destroy(chosen->first);
      teams.erase(chosen);
    }
  }
  for (const auto& [team, pes] : teams) {
    expect_team(team, pes);
    shmem_team_destroy(team);
  }
}

TEST_F(Teams, GridsHaveRowsAndColumnsOfEveryWidth) {
  const Team reversed(Members::reversed());
  for (int xrange = 1; xrange <= shmem_n_pes() + 1; ++xrange) {
    check_grid(SHMEM_TEAM_WORLD, world_pes(), xrange);
    check_grid(reversed.get(), select(world_pes(), Members::reversed()), xrange);
  }
  check_grid(SHMEM_TEAM_WORLD, world_pes(), INT_MAX);
}

int contexts_of(shmem_team_t team) {
  shmem_team_config_t config = {-1};
  EXPECT_EQ(shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
  return config.num_contexts;
}

TEST_F(Teams, ConfigIsTakenOnlyWhereTheMaskSays) {
  const shmem_team_config_t three = {3};
  for (const long mask : {0L, SHMEM_TEAM_NUM_CONTEXTS}) {
    shmem_team_t team = SHMEM_TEAM_INVALID;
    EXPECT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), &three, mask, &team),
              0);
    EXPECT_EQ(contexts_of(team), mask == 0 ? 0 : 3);

    shmem_team_config_t untouched = {-1};
    EXPECT_EQ(shmem_team_get_config(team, 0, &untouched), 0);
    EXPECT_EQ(untouched.num_contexts, -1);
    EXPECT_EQ(shmem_team_get_config(team, 0, nullptr), 0);
    shmem_team_destroy(team);
  }
}

TEST_F(Teams, EachRowAndColumnHasItsOwnConfig) {
  const shmem_team_config_t for_row = {1 + shmem_my_pe() / 2};
  const shmem_team_config_t for_column = {20 + shmem_my_pe() % 2};
  shmem_team_t row = SHMEM_TEAM_INVALID;
  shmem_team_t column = SHMEM_TEAM_INVALID;
  EXPECT_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, &for_row, SHMEM_TEAM_NUM_CONTEXTS, &row,
                                &for_column, SHMEM_TEAM_NUM_CONTEXTS, &column),
            0);
  EXPECT_EQ(contexts_of(row), for_row.num_contexts);
  EXPECT_EQ(contexts_of(column), for_column.num_contexts);
  shmem_team_destroy(row);
  shmem_team_destroy(column);
}

TEST_F(Teams, TheInvalidTeamAnswersEveryQueryWithFailure) {
  shmem_team_config_t config = {};
  EXPECT_EQ(shmem_team_my_pe(SHMEM_TEAM_INVALID), -1);
  EXPECT_EQ(shmem_team_n_pes(SHMEM_TEAM_INVALID), -1);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_INVALID, 0, SHMEM_TEAM_WORLD), -1);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, SHMEM_TEAM_INVALID), -1);
  EXPECT_NE(shmem_team_get_config(SHMEM_TEAM_INVALID, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
  shmem_team_destroy(SHMEM_TEAM_INVALID);
}

TEST_F(Teams, ARankOutsideTheTeamTranslatesToNothing) {
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, -1, SHMEM_TEAM_WORLD), -1);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, shmem_n_pes(), SHMEM_TEAM_WORLD), -1);
  const Team first({0, 1, 1});
  EXPECT_EQ(shmem_team_translate_pe(first.get(), 1, SHMEM_TEAM_WORLD), -1);
}

void expect_split_fails(shmem_team_t parent, Members members) {
  SCOPED_TRACE(testing::Message() << members.size << " from " << members.start << " by "
                                  << members.stride);
  shmem_team_t team = SHMEM_TEAM_WORLD;
  EXPECT_NE(shmem_team_split_strided(parent, members.start, members.stride, members.size, nullptr,
                                     0, &team),
            0);
  EXPECT_EQ(team, SHMEM_TEAM_INVALID);
}

void expect_grid_fails(shmem_team_t parent, int xrange) {
  shmem_team_t row = SHMEM_TEAM_WORLD;
  shmem_team_t column = SHMEM_TEAM_WORLD;
  EXPECT_NE(shmem_team_split_2d(parent, xrange, nullptr, 0, &row, nullptr, 0, &column), 0);
  EXPECT_EQ(row, SHMEM_TEAM_INVALID);
  EXPECT_EQ(column, SHMEM_TEAM_INVALID);
}

TEST_F(Teams, ABadSplitFailsOnEveryPeAndHarmsNothing) {
  const int n_pes = shmem_n_pes();
  for (const Members members :
       {Members{-1, 1, 1}, Members{n_pes, 1, 1}, Members{0, 1, 0}, Members{0, 1, -1},
        Members{0, 1, n_pes + 1}, Members{0, n_pes, 2}, Members{0, -1, 2}, Members{0, 0, 2},
        Members{0, 1 << 30, 5}, Members{0, INT_MIN, 3}}) {
    expect_split_fails(SHMEM_TEAM_WORLD, members);
  }
  expect_split_fails(SHMEM_TEAM_INVALID, {0, 1, 1});
  expect_grid_fails(SHMEM_TEAM_INVALID, 1);
  expect_grid_fails(SHMEM_TEAM_WORLD, 0);
  expect_grid_fails(SHMEM_TEAM_WORLD, -1);
  expect_team(Team(Members::all()).get(), world_pes());
}

// Only PE 0 runs out, and all must hear of it.
TEST_F(Teams, RunningOutFailsOnEveryPeUntilTeamsAreDestroyed) {
  constexpr size_t kLimit = 2048;
  constexpr size_t kPredefined = 2;
  const Team alone({0, 1, 1});
  const Team everyone(Members::all());
  std::vector<shmem_team_t> hoard;
  if (shmem_my_pe() == 0) {
    shmem_team_t team = SHMEM_TEAM_INVALID;
    while (hoard.size() < kLimit &&
           shmem_team_split_strided(alone.get(), 0, 1, 1, nullptr, 0, &team) == 0) {
      hoard.push_back(team);
    }
    EXPECT_EQ(team, SHMEM_TEAM_INVALID);
    EXPECT_EQ(hoard.size() + 2 + kPredefined, kLimit);
  }
  expect_split_fails(SHMEM_TEAM_WORLD, Members::all());
  expect_team(everyone.get(), world_pes());

  // There is room for a row but not a column, and the failure must give the row back.
  if (shmem_my_pe() == 0) {
    shmem_team_destroy(hoard.back());
    hoard.pop_back();
  }
  expect_grid_fails(SHMEM_TEAM_WORLD, 2);
  expect_team(Team(Members::all()).get(), world_pes());

  for (shmem_team_t team : hoard) shmem_team_destroy(team);
  check_grid(SHMEM_TEAM_WORLD, world_pes(), 2);
}

}  // namespace
}  // namespace pgas::test
