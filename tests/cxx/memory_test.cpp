// symmetric, buffer, ptr, transfers, atomic_ref and team.
#include <gtest/gtest.h>

#include <numeric>
#include <pgas/pgas.hpp>

#include "support/job.h"

namespace pgas::test {
namespace {

std::vector<int> numbers_of(int pe, size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), pe * 1'000'000 + 1);
  return numbers;
}

// Collective. Returns the next PE's pointer.
template <class T>
ptr<T> from_next_pe(ptr<T> own) {
  const per_pe<ptr<T>> published(own);
  return published.rpc(next_pe(), [](ptr<T> theirs) { return theirs; }).get();
}

// Runs body(own elements, the next PE's) on each kind of memory, filled with numbers_of().
void for_each_array(size_t count, const std::function<void(std::span<int>, ptr<int>)>& body) {
  const auto run = [&](const char* kind, std::span<int> own, ptr<int> global) {
    SCOPED_TRACE(kind);
    std::ranges::copy(numbers_of(my_pe(), count), own.begin());
    body(own, from_next_pe(global));
    quiesce();
  };
  symmetric<int> everywhere(count);
  run("symmetric", everywhere, everywhere.on(my_pe()));
  buffer<int> here(count + my_pe());
  run("buffer", std::span(here).last(count), here.global() + my_pe());
  std::vector<int> registered(count);
  ASSERT_EQ(shmemx_register(registered.data(), count * sizeof(int)), 0);
  run("registered", registered, ptr(registered.data(), my_pe()));
  shmemx_unregister(registered.data());
}

// ---- Arrays ----

TEST(Symmetric, IsFilledOnAllPesWhenItsConstructorReturns) {
  const size_t count = sized(500'000);
  for (int round = 1; round <= 5; ++round) {
    const symmetric<int> array(count, round);
    EXPECT_EQ(int(array.on(next_pe())[count - 1]), round);
  }
}

TEST(Symmetric, OutlastsTheMessagesThatUseIt) {
  per_pe<int> seen;
  {
    const symmetric<int> array(1, 7);
    const auto relay = [](per_pe<int>& result, ptr<int> source) {
      const auto keep = [](int& own, ptr<int> from) { own = *from; };
      result.post(next_pe(), keep, source);
    };
    post(next_pe(), relay, seen, array.on(my_pe()));
  }
  EXPECT_EQ(*seen, 7);
}

template <class Array>
void check_ownership() {
  EXPECT_THROW(Array(size_t{1} << 50), std::bad_alloc);
  EXPECT_THROW(Array(SIZE_MAX / sizeof(int) + 2), std::bad_alloc);
  EXPECT_EQ(Array(0).size(), 0U);

  Array first(3, 5);
  const int* block = first.data();
  Array second(std::move(first));
  first = std::move(second);
  EXPECT_EQ(first.data(), block);
  EXPECT_EQ(std::accumulate(first.begin(), first.end(), 0), 15);
  first = Array();
  // --check holds a freed symmetric block back.
  const bool held = std::is_same_v<Array, symmetric<int>> && std::getenv("PGAS_CHECK") != nullptr;
  EXPECT_EQ(Array(3).data() == block, !held) << "the block was not freed";
}

TEST(Symmetric, OwnsItsBlock) { check_ownership<symmetric<int>>(); }
TEST(Buffer, OwnsItsBlock) { check_ownership<buffer<int>>(); }

TEST(Arrays, AreAlignedForTheirType) {
  struct alignas(4096) Page {
    char letter;
  };
  const symmetric<char> symmetric_offset(1);
  const buffer<char> buffer_offset(1);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(symmetric<Page>(1).data()) % alignof(Page), 0U);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer<Page>(1).data()) % alignof(Page), 0U);
}

// ---- ptr ----

TEST(Ptr, ReadsAndWritesElements) {
  for_each_array(4, [](std::span<int> own, ptr<int> next) {
    const std::vector theirs = numbers_of(next_pe(), 4);
    EXPECT_EQ(next.pe(), next_pe());
    EXPECT_EQ(int(*ptr<const int>(next)), theirs[0]);
    EXPECT_EQ(int((next + 3)[-1]), theirs[2]);
    next[1] = -5;
    next[3] = next[1];
    EXPECT_EQ(shmem_int_g(next.address() + 3, next.pe()), -5);
    shmem_sync_all();  // It completes no put.
    const std::vector mine = numbers_of(my_pe(), 4);
    EXPECT_TRUE(std::ranges::equal(own, std::array{mine[0], -5, mine[2], -5}));
  });
}

TEST(Ptr, HasAPointersArithmetic) {
  symmetric<double> array(8);
  const ptr<double> start = array.on(my_pe());
  ptr<double> moving = start + 5;
  EXPECT_TRUE(moving++ == start + 5);
  EXPECT_TRUE(moving-- == start + 6);
  EXPECT_EQ(start - (moving - 2U), -3);
  EXPECT_EQ(moving.local(), &array[5]);
  EXPECT_TRUE(moving == ptr(&array[5], my_pe()));
  EXPECT_TRUE(start < moving);
  EXPECT_EQ(start == array.on(next_pe()), n_pes() == 1);
  EXPECT_EQ(array.on(next_pe()).local(), shmem_ptr(array.data(), next_pe()));
  EXPECT_FALSE(ptr<double>());
  EXPECT_TRUE(symmetric<int>().on(next_pe()) == nullptr);
}

int global_variable;

TEST(Ptr, ReachesGlobalVariables) {
  *ptr(&global_variable, next_pe()) = my_pe() + 1;
  team::world().barrier();
  EXPECT_EQ(global_variable, previous_pe() + 1);
}

struct Link {
  int pe;
  ptr<Link> next;
};

TEST(Ptr, MeansTheSameWhereverItIsStored) {
  const buffer<char> offset(1 + 1000 * my_pe());
  buffer<Link> link(1);
  link[0] = {my_pe(), from_next_pe(link.global())};
  quiesce();
  Link at = link[0];
  for (int hops = 1; hops <= n_pes(); ++hops) {
    at = *at.next;
    EXPECT_EQ(at.pe, (my_pe() + hops) % n_pes());
  }
  quiesce();
}

// ---- Transfers ----

TEST(Transfers, MoveSpans) {
  const size_t count = sized(100'000);
  for_each_array(count, [&](std::span<int> own, ptr<int> next) {
    std::vector<int> fetched(count);
    get(fetched, next).get();
    EXPECT_TRUE(fetched == numbers_of(next_pe(), count));
    EXPECT_EQ(get(ptr<const int>(next) + 2).get(), fetched[2]);

    std::ranges::reverse(fetched);
    put(next, std::span(fetched).first(0)).get();
    put(next, fetched).get();
    shmem_sync_all();  // It completes no put.
    EXPECT_TRUE(std::equal(own.rbegin(), own.rend(), numbers_of(my_pe(), count).begin()));
  });
}

TEST(Transfers, AreOverWhenTheirFutureIsDropped) {
  const size_t count = sized(100'000);
  for_each_array(count, [&](std::span<int> /*own*/, ptr<int> next) {
    std::vector<int> fetched(count);
    static_cast<void>(get(fetched, next));
    EXPECT_EQ(fetched.back(), next_pe() * 1'000'000 + static_cast<int>(count));
  });
}

TEST(Transfers, MayBeWaitedForInsideAFunction) {
  for_each_array(1, [](std::span<int> /*own*/, ptr<int> next) {
    const auto fetch = [](ptr<int> source) { return get(source).get(); };
    EXPECT_EQ(rpc(my_pe(), fetch, next).get(), numbers_of(next_pe(), 1)[0]);
  });
}

TEST(Transfers, HoldUpAQuiesceWithAllThatAwaitsThem) {
  constexpr int kCount = 20;
  for_each_array(kCount, [](std::span<int> /*own*/, ptr<int> next) {
    per_pe<std::vector<int>> copies;
    const auto copy = [](per_pe<std::vector<int>>& to, ptr<int> source) -> future<> {
      const auto append = [](std::vector<int>& own, int number) { own.push_back(number); };
      for (int i = 0; i < kCount; ++i) {
        const int number = co_await get(source + i);
        to.post(source.pe(), append, number);
      }
    };
    // One begins before the quiesce, and one inside it.
    static_cast<void>(copy(copies, next));
    quiesce();
    EXPECT_TRUE(std::exchange(*copies, {}) == numbers_of(my_pe(), kCount));
    post(my_pe(), copy, copies, next);
    quiesce();
    EXPECT_TRUE(*copies == numbers_of(my_pe(), kCount));
  });
}

TEST(Transfers, CostAQuiesceOnlyAFewMessagesEach) {
  constexpr int kCount = 100;
  const auto messages = [] {
    uint64_t sent = 0;
    pgas_counter("am.sent", &sent);
    return sent;
  };
  const auto fetch_in_turn = [](ptr<int> source) -> future<> {
    for (int i = 0; i < kCount; ++i) co_await get(source);
  };
  const symmetric<int> word(1);
  const uint64_t before = messages();
  post(my_pe(), fetch_in_turn, word.on(next_pe()));
  quiesce();
  EXPECT_LT(messages() - before, 10U * kCount);
}

// ---- atomic_ref ----

template <class T>
void check_operations() {
  const symmetric<T> words(3, 1);
  const atomic_ref word(words.on(next_pe()) + 1);
  word.store(12);
  EXPECT_EQ(word.fetch_sub(14), T{12});
  EXPECT_EQ(word.fetch_add(8), static_cast<T>(-2));
  EXPECT_EQ(word.fetch_and(3), T{6});
  EXPECT_EQ(word.fetch_or(10), T{2});
  EXPECT_EQ(word.fetch_xor(3), T{10});
  T expected = 0;
  EXPECT_FALSE(word.compare_exchange_strong(expected, 20));
  EXPECT_EQ(expected, T{9});
  EXPECT_TRUE(word.compare_exchange_strong(expected, 20));
  EXPECT_EQ(word.exchange(30), T{20});
  EXPECT_EQ(word.load(), T{30});
  shmem_sync_all();
  EXPECT_TRUE(std::ranges::equal(words, std::array<T, 3>{1, 30, 1}));
}

TEST(AtomicRef, HasTheOperationsOfStd) {
  check_operations<int32_t>();
  check_operations<uint64_t>();
}

TEST(AtomicRef, LosesNoUpdate) {
  const int rounds = sized(200);
  const buffer<double> own(1);
  const atomic_ref sum(team::world().broadcast(own.global(), 0));
  for (int round = 0; round < rounds; ++round) {
    for (double seen = sum.load(); !sum.compare_exchange_strong(seen, seen + 0.5);) {
    }
  }
  quiesce();
  EXPECT_EQ(sum.load(), 0.5 * rounds * n_pes());
  quiesce();
}

// ---- team ----

TEST(Teams, BroadcastValuesAndSpans) {
  const team world = team::world();
  const int root = n_pes() - 1;
  EXPECT_EQ(world.broadcast(my_pe() + 0.5, root), root + 0.5);
  EXPECT_TRUE(world.broadcast(numbers_of(my_pe(), 700 * my_pe()), root) ==
              numbers_of(root, 700 * root));
  std::vector numbers = numbers_of(my_pe(), 9);
  world.broadcast(std::span(numbers), root);
  EXPECT_TRUE(numbers == numbers_of(root, 9));
}

TEST(Teams, ReduceInTheOrderOfTheirRanks) {
  const team world = team::world();
  EXPECT_EQ(world.reduce(my_pe() + 1), n_pes() * (n_pes() + 1) / 2);
  std::array ends{my_pe(), 10 * my_pe()};
  world.reduce(std::span(ends), [](int /*left*/, int right) { return right; });
  EXPECT_TRUE(ends == (std::array{n_pes() - 1, 10 * (n_pes() - 1)}));
}

TEST(Teams, SplitByColorAndKey) {
  const int last = n_pes() - 1;
  team same_parity;
  same_parity = team::world().split(my_pe() % 2, -my_pe());
  const int highest = last - (last - my_pe()) % 2;
  EXPECT_EQ(same_parity.size(), highest / 2 + 1);
  EXPECT_EQ(same_parity.rank(), (highest - my_pe()) / 2);
  EXPECT_EQ(same_parity.pe(0), highest);
  EXPECT_EQ(same_parity.broadcast(std::to_string(my_pe()), 0), std::to_string(highest));

  const team without_first = team::world().split(my_pe() == 0 ? -1 : 0);
  EXPECT_EQ(static_cast<bool>(without_first), my_pe() != 0);
  EXPECT_EQ(team::node().reduce(1), shmem_team_n_pes(SHMEM_TEAM_SHARED));
}

TEST(Teams, AreFreedWithTheirObject) {
  shmem_team_t gone = team::world().split(0).handle();
  pgas_channel channel = nullptr;
  EXPECT_EQ(pgas_channel_open(gone, 0, &channel), PGAS_ERR_ARGUMENT);
}

TEST(Teams, BarrierCompletesPuts) {
  symmetric<int> word(1);
  for (int round = 1; round <= sized(50); ++round) {
    shmem_int_p(word.data(), round, next_pe());
    team::world().barrier();
    EXPECT_EQ(word[0], round);
    team::world().barrier();
  }
}

}  // namespace
}  // namespace pgas::test
