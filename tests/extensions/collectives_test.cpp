// Teams by color, and collectives on private memory.
#include <shmemx.h>

#include <climits>

#include "messages/messaging.h"

namespace pgas::test {
namespace {

// A run of ranks. Joining two does not commute, and shows any that are left out or out of order.
struct Ranks {
  int first;
  int last;
  size_t index;

  bool operator==(const Ranks&) const = default;
};

void join(void* left, const void* right, size_t count, void* /*user*/) {
  for (size_t i = 0; i < count; ++i) {
    Ranks& run = static_cast<Ranks*>(left)[i];
    const Ranks& next = static_cast<const Ranks*>(right)[i];
    EXPECT_TRUE(run.last + 1 == next.first && run.index == next.index);
    run.last = next.last;
  }
}

std::vector<Ranks> runs(int first, int last, size_t count) {
  std::vector<Ranks> all(count);
  for (size_t i = 0; i < count; ++i) all[i] = {first, last, i};
  return all;
}

class Colored {
 public:
  Colored(int color, int key, shmem_team_t parent = SHMEM_TEAM_WORLD) {
    EXPECT_EQ(shmemx_team_split(parent, color, key, nullptr, 0, &team_), 0);
  }
  Colored(const Colored&) = delete;
  Colored& operator=(const Colored&) = delete;
  ~Colored() { shmem_team_destroy(team_); }

  operator shmem_team_t() const { return team_; }

  std::vector<int> pes() const {
    std::vector<int> all(shmem_team_n_pes(team_));
    for (int rank = 0; int& pe : all) pe = shmem_team_translate_pe(team_, rank++, SHMEM_TEAM_WORLD);
    return all;
  }

 private:
  shmem_team_t team_ = SHMEM_TEAM_INVALID;
};

// No stride gives this order from 4 PEs on.
int scrambled(int pe) { return pe * pe % 7; }

using TeamBody = std::function<void(shmem_team_t team, int rank, int size)>;

void for_each_team(const TeamBody& body) {
  const Colored irregular(0, scrambled(shmem_my_pe()));
  const Colored third(shmem_my_pe() % 3 == 0 ? 1 : 0, 0);
  for (shmem_team_t team : std::array<shmem_team_t, 3>{SHMEM_TEAM_WORLD, irregular, third}) {
    body(team, shmem_team_my_pe(team), shmem_team_n_pes(team));
  }
}

const std::array kCounts{size_t{0}, size_t{1}, size_t{40}, size_t{1031}, sized(size_t{30'011})};

TEST(Split, OrdersEachColorByKeyAndThenByRank) {
  const Colored team(shmem_my_pe() % 2, scrambled(shmem_my_pe()));
  std::vector<int> expected;
  for (int pe = shmem_my_pe() % 2; pe < shmem_n_pes(); pe += 2) expected.push_back(pe);
  std::ranges::stable_sort(expected, {}, scrambled);
  EXPECT_EQ(team.pes(), expected);
  EXPECT_EQ(expected[shmem_team_my_pe(team)], shmem_my_pe());
}

TEST(Split, LeavesOutANegativeColor) {
  const Colored rest(shmem_my_pe() == 0 ? -1 : INT_MAX, INT_MIN);
  EXPECT_EQ(shmem_team_n_pes(rest), shmem_my_pe() == 0 ? -1 : shmem_n_pes() - 1);
  EXPECT_EQ(Colored(-5, 0), SHMEM_TEAM_INVALID);
}

TEST(Split, GivesTeamsThatTheStandardCallsTake) {
  const Colored team(0, scrambled(shmem_my_pe()));
  const std::vector<int> pes = team.pes();
  const Symmetric<int> own(Memory::kHeap, 1, shmem_my_pe());
  const Symmetric<int> all(Memory::kHeap, pes.size());
  shmem_int_fcollect(team, all.data(), own.data(), 1);
  EXPECT_EQ(std::vector(all.data(), all.data() + pes.size()), pes);

  const Context context(team);
  EXPECT_EQ(shmem_ctx_int_g(context.get(), own.data(), last_pe()), pes.back());

  const Team backwards(Members::reversed(), team);
  EXPECT_EQ(shmem_team_translate_pe(backwards.get(), 0, SHMEM_TEAM_WORLD), pes.back());

  Channel channel(0, team);
  int sender = -1;
  const int id = channel.add([&](const pgas_message& message) { sender = message.source; });
  const int rank = shmem_team_my_pe(team);
  channel.send(last_pe() - rank, id);
  channel.barrier();
  EXPECT_EQ(sender, last_pe() - rank);
}

TEST(Broadcast, CopiesPrivateMemoryFromAnyRoot) {
  for_each_team([](shmem_team_t team, int rank, int size) {
    for (const size_t count : kCounts) {
      const int root = static_cast<int>(count % size);
      std::vector<Ranks> buffer = runs(rank, rank, count);
      shmemx_broadcast(team, buffer.data(), count * sizeof(Ranks), root);
      EXPECT_TRUE(buffer == runs(root, root, count)) << count;
    }
  });
}

TEST(Reduce, CombinesInTheOrderOfRanks) {
  for_each_team([](shmem_team_t team, int rank, int size) {
    for (const size_t count : kCounts) {
      std::vector<Ranks> source = runs(rank, rank, count);
      std::vector<Ranks> dest(count);
      shmemx_reduce(team, dest.data(), source.data(), count, sizeof(Ranks), join, nullptr);
      EXPECT_TRUE(dest == runs(0, size - 1, count)) << count;
      shmemx_reduce(team, source.data(), source.data(), count, sizeof(Ranks), join, nullptr);
      EXPECT_TRUE(source == dest) << count << " in place";
    }
  });
}

TEST(NonBlocking, ManyMayBeOutstandingAroundABlockingOne) {
  for_each_team([](shmem_team_t team, int rank, int size) {
    constexpr size_t kEach = 12;
    std::deque<std::vector<Ranks>> sums;
    std::deque<std::vector<Ranks>> copies;
    std::vector<pgas_request> requests;
    for (size_t i = 0; i < kEach; ++i) {
      const size_t count = kCounts[i % 4];
      Ranks* sum = sums.emplace_back(runs(rank, rank, count)).data();
      Ranks* copy = copies.emplace_back(runs(rank, rank, count)).data();
      shmemx_reduce_nb(team, sum, sum, count, sizeof(Ranks), join, nullptr,
                       &requests.emplace_back());
      shmemx_broadcast_nb(team, copy, count * sizeof(Ranks), size - 1, &requests.emplace_back());
      shmemx_barrier_nb(team, &requests.emplace_back());
    }
    shmem_team_sync(team);
    if (rank % 2 == 0) std::ranges::reverse(requests);
    wait_all(requests);
    for (size_t i = 0; i < kEach; ++i) {
      EXPECT_TRUE(sums[i] == runs(0, size - 1, kCounts[i % 4])) << i;
      EXPECT_TRUE(copies[i] == runs(size - 1, size - 1, kCounts[i % 4])) << i;
    }
  });
}

TEST(NonBlocking, BarrierWaitsForTheLastPeAndItsPuts) {
  const Symmetric<int> asked(Memory::kHeap);
  const Symmetric<int> mark(Memory::kHeap);
  pgas_request request = nullptr;
  if (shmem_my_pe() == last_pe()) {
    shmem_int_wait_until(asked.data(), SHMEM_CMP_EQ, last_pe());
    for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_int_p(mark.data(), 1, pe);
    shmemx_barrier_nb(SHMEM_TEAM_WORLD, &request);
  } else {
    shmemx_barrier_nb(SHMEM_TEAM_WORLD, &request);
    EXPECT_EQ(pgas_test(&request, nullptr), PGAS_AGAIN);
    shmem_int_atomic_inc(asked.data(), last_pe());
  }
  EXPECT_OK(pgas_wait(&request, nullptr));
  EXPECT_EQ(mark[0], 1);
}

TEST(NonBlocking, IsFinishedByDestroyingItsTeam) {
  for (int reuse = 0; reuse < 2; ++reuse) {
    std::vector<Ranks> sum = runs(shmem_my_pe(), shmem_my_pe(), 1031);
    pgas_request request = nullptr;
    shmemx_reduce_nb(Colored(0, 0), sum.data(), sum.data(), sum.size(), sizeof(Ranks), join,
                     nullptr, &request);
    EXPECT_TRUE(sum == runs(0, last_pe(), sum.size()));
    EXPECT_OK(pgas_test(&request, nullptr));
  }
}

TEST(Threads, ReduceOnATeamEach) {
  const std::array<Colored, 3> teams{{{0, 0}, {0, 0}, {0, 0}}};
  run_threads(teams.size(), [&](int thread) {
    for (int round = 0; round < sized(20); ++round) {
      std::vector<Ranks> sum = runs(shmem_my_pe(), shmem_my_pe(), 100 + thread);
      shmemx_reduce(teams[thread], sum.data(), sum.data(), sum.size(), sizeof(Ranks), join,
                    nullptr);
      EXPECT_TRUE(sum == runs(0, last_pe(), sum.size()));
    }
  });
}

}  // namespace
}  // namespace pgas::test
