// pgas::array, against a std::vector.
#include <numeric>

#include "actors.h"

namespace pgas::test {
namespace {

// Sizes below the team's leave members with empty parts.
void for_each_shape(const std::function<void(size_t, distribution, const team&)>& body) {
  for_each_team([&](const team& members) {
    const std::pair<size_t, distribution> shapes[] = {
        {0, distribution::cyclic()},           {2, distribution::block()},
        {3, distribution::block_cyclic(1000)}, {101, distribution::block()},
        {64, distribution::cyclic()},          {203, distribution::block_cyclic(7)}};
    for (const auto& [size, spread] : shapes) {
      SCOPED_TRACE("size " + std::to_string(size));
      body(size, spread, members);
    }
  });
}

// Collective.
template <class T>
void expect_same(const array<T>& real, const std::vector<T>& model) {
  real.quiesce();
  ASSERT_EQ(real.gather(0, real.size()).get(), model);
  for (size_t offset = 0; offset < real.local().size(); ++offset) {
    ASSERT_EQ(real.local()[offset], model[real.global_index(offset)]);
  }
  real.quiesce();
}

// Collective.
template <class T>
std::vector<T> fill_randomly(array<T>& real, uint64_t seed, auto make) {
  std::mt19937_64 random(seed);
  std::vector<T> model(real.size());
  for (size_t index = 0; index < model.size(); ++index) model[index] = make(random());
  real.for_each([&](size_t index, T& element) { element = model[index]; });
  return model;
}

TEST(Layout, AgreesWithDealingTheIndicesOutOneByOne) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    const size_t size = random() % 200;
    const size_t ranks = 1 + random() % 9;
    const size_t length =
        round % 3 == 0 ? std::max<size_t>((size + ranks - 1) / ranks, 1) : 1 + random() % 30;
    const detail::Layout layout(
        size, static_cast<int>(ranks),
        round % 3 == 0 ? distribution::block() : distribution::block_cyclic(length));
    std::vector<size_t> dealt(ranks);
    for (size_t index = 0; index < size; ++index) {
      const auto [rank, offset] = layout.locate(index);
      ASSERT_EQ(rank, index / length % ranks);
      ASSERT_EQ(offset, dealt[rank]++);
      ASSERT_EQ(layout.index_at({rank, offset}), index);
    }
    for (size_t rank = 0; rank < ranks; ++rank) ASSERT_EQ(layout.part_size(rank), dealt[rank]);
  }
}

TEST(Layout, DividesHugeIndicesExactly) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20'000; ++round) {
    const size_t divisor = (random() >> random() % 64) / 2 + 1;
    const size_t number = random() / 2 / divisor * divisor + (round % 2 != 0 ? 0 : divisor - 1) / 2;
    const auto [quotient, remainder] = detail::Divisor(divisor).divide(number % (1UL << 63));
    ASSERT_EQ(quotient, number % (1UL << 63) / divisor);
    ASSERT_EQ(remainder, number % (1UL << 63) % divisor);
  }
}

TEST(Array, StartsWithDefaultValuesAndKnowsItsOwners) {
  struct Marked {
    short mark = 7;
    bool operator==(const Marked&) const = default;
  };
  for_each_shape([](size_t size, distribution spread, const team& members) {
    const array<Marked> real(size, spread, members);
    expect_same(real, std::vector<Marked>(size));
    for (size_t offset = 0; offset < real.local().size(); ++offset) {
      EXPECT_EQ(real.owner(real.global_index(offset)), my_pe());
    }
    EXPECT_EQ(members.reduce(real.local().size()), size);
  });
}

// Makes one change of a random kind to an element. Signed numbers stay far from overflowing.
template <class T>
void change(Actor& actor, array<T>& real, std::vector<T>& model, size_t index) {
  const auto operand = static_cast<T>(1 + actor.below(3));
  T& element = model[index];
  const auto both = [&](auto operation) {
    operation(element);
    if (actor.is_here) operation(real[index]);
  };
#define BOTH(...) both([&](auto&& it) { std::forward<decltype(it)>(it) __VA_ARGS__; })
  switch (element > 40 || element < static_cast<T>(-40) ? actor.below(2) : actor.below(11)) {
    case 0:
      return BOTH(= operand);
    case 1:
      element = std::min(std::max(element, T(0)), operand);
      if (actor.is_here) real[index].max(0), real[index].min(operand);
      return;
    case 2:
      return BOTH(-= operand);
    case 3:
      return BOTH(*= operand);
    case 4:
      return BOTH(/= operand);
    case 5:
      return BOTH(++);
    case 6:
      if constexpr (std::is_integral_v<T>) BOTH(^= operand), BOTH(|= 8), BOTH(&= 0x1B);
      return;
    default:
      return BOTH(+= operand);
  }
#undef BOTH
}

template <class T>
future<std::vector<T>> gather_range(const array<T>& real, size_t first, size_t count) {
#if !defined(__clang__) || __clang_major__ >= 16  // Older ones cannot compile libstdc++'s views.
  if (count % 2 == 0) return real.gather(std::views::iota(first, first + count));
#endif
  return real.gather(first, count);
}

// Each actor has a stretch of its own, and never synchronizes. So only the order of one thread's
// operations makes its reads right.
template <class T>
void act_alone(Actor& actor, array<T>& real, std::vector<T>& model) {
  const size_t first = actor.number * model.size() / actor.count;
  const size_t length = (actor.number + 1) * model.size() / actor.count - first;
  std::vector<std::pair<future<std::vector<T>>, std::vector<T>>> gathers;
  const auto difference = [](T old, T other) { return static_cast<T>(other - old / 2); };
  for (int step = 0; length != 0 && step < sized(120); ++step) {
    const size_t index = first + actor.below(length);
    const size_t count = 1 + actor.below(first + length - index);
    std::vector<size_t> indices(actor.below(8));
    std::vector<T> values;
    for (size_t& each : indices) each = index + actor.below(count), values.push_back(model[each]);
    const size_t kind = actor.below(24);
    if (kind == 0 && actor.is_here) {
      ASSERT_EQ(T(real[index]), model[index]);
    } else if (kind == 1 && actor.is_here) {
      gathers.emplace_back(real.gather(indices), values);
    } else if (kind == 2 && actor.is_here) {
      gathers.emplace_back(gather_range(real, index, count),
                           std::vector(&model[index], &model[index] + count));
    } else if (kind == 3) {
      std::iota(&model[index], &model[index] + count, T(0));
      if (actor.is_here) real.scatter(index, std::span(&model[index], count));
    } else if (kind == 4) {
      std::iota(values.begin(), values.end(), T(1));
      for (size_t i = 0; i < values.size(); ++i) model[indices[i]] = values[i];
      if (actor.is_here) real.scatter(indices, values);
    } else if (kind == 5) {
      std::iota(values.begin(), values.end(), T(1));
      for (size_t i = 0; i < values.size(); ++i)
        model[indices[i]] = difference(model[indices[i]], values[i]);
      if (actor.is_here) real.scatter(indices, values, difference);
    } else if (kind > 5) {
      change(actor, real, model, index);
    }
  }
  for (auto& [result, expected] : gathers) ASSERT_EQ(result.get(), expected);
}

template <class T>
void expect_program_order(uint64_t seed) {
  for_each_shape([&](size_t size, distribution spread, const team& members) {
    array<T> real(size, spread, members);
    std::vector<T> model(size);
    play<std::vector<T>>(members, model, ++seed,
                         [&](Actor& actor, std::vector<T>& own) { act_alone(actor, real, own); });
    expect_same(real, model);
  });
}

TEST(Array, KeepsOneThreadsOperationsInOrder) {
  expect_program_order<long>(100);
  expect_program_order<float>(200);
  expect_program_order<int8_t>(300);
}

// All actors hit the same elements, often enough to fill batches. The sums are exact.
template <class T>
void expect_atomic_sums(uint64_t seed) {
  for_each_team([&](const team& members) {
    array<T> real(5, distribution::cyclic(), members);
    std::vector<T> model(real.size());
    play<std::vector<T>>(members, model, ++seed, [&](Actor& actor, std::vector<T>& own) {
      std::vector<int> indices(sized(1500));
      std::vector<T> addends;
      for (int& index : indices) {
        index = static_cast<int>(actor.below(2) * actor.below(own.size()));
        addends.push_back(static_cast<T>(actor.below(9)));
        own[index] += static_cast<T>(2 * addends.back());
        if (actor.is_here) real[index] += addends.back();
      }
      if (!actor.is_here) return;
      real.scatter(indices, addends, std::minus());
      real.scatter(indices, addends, [](T old, T more) { return old + more; });
      real.scatter(indices, addends, std::plus());
    });
    expect_same(real, model);
  });
}

TEST(Array, UpdatesAreAtomicWithEachOther) {
  expect_atomic_sums<double>(400);
  expect_atomic_sums<uint64_t>(500);
  expect_atomic_sums<uint16_t>(600);
}

TEST(Array, TakesElementsAsIndicesAndOperands) {
  enum { kFirst, kSecond };
  array<int> numbers(3);
  array<double> sums(3);
  numbers.fill(2);
  sums[numbers[kFirst]] += numbers[kSecond];
  expect_same(sums, {0, 0, 2.0 * n_pes()});
}

// While the gather waits for room, the hook updates another element of the same owner.
TEST(Array, KeepsItsOrderBesideTheTasksOfAYieldHook) {
  const size_t part = sized(400'000);
  array<long> numbers(part * n_pes());
  const size_t last = numbers.size() - 1;
  std::function<void()> task = [&] { numbers[last] += 1; };
  const auto hook = [](void* pending) {
    if (const auto run = std::exchange(*static_cast<std::function<void()>*>(pending), nullptr))
      run();
    return 0;
  };
  for (long round = 0; my_pe() == 0 && round < 10; ++round) {
    numbers[last - 1] = round;
    std::function<void()> pending = task;
    shmemx_set_yield_hook(hook, &pending);
    future<std::vector<long>> before = numbers.gather(0, last);
    shmemx_set_yield_hook(nullptr, nullptr);
    numbers[last - 1] += 100;
    ASSERT_EQ(long(numbers[last - 1]), round + 100);
    ASSERT_EQ(before.get().back(), round);
  }
}

TEST(Array, HoldsBools) {
  array<bool> seen(2 * n_pes(), distribution::cyclic());
  seen[2 * my_pe() + 1] |= true;
  std::vector<bool> model;
  while (model.size() < seen.size()) model.push_back(model.size() % 2 != 0);
  expect_same(seen, model);
  EXPECT_EQ(seen.reduce(0), n_pes());
  seen.sort();
  EXPECT_EQ(seen.gather({0, seen.size() - 1}).get(), (std::vector{false, true}));
}

// Composing x -> a x + b is associative, and does not commute.
struct Affine {
  uint32_t a = 1;
  uint32_t b = 0;

  bool operator==(const Affine&) const = default;
  Affine operator+(Affine next) const { return {next.a * a, next.a * b + next.b}; }
};

TEST(Array, ReducesAndScansInTheOrderOfTheIndices) {
  for_each_shape([](size_t size, distribution spread, const team& members) {
    array<Affine> real(size, spread, members);
    std::vector model = fill_randomly(real, size, [](uint64_t bits) {
      return Affine{static_cast<uint32_t>(bits) | 1, static_cast<uint32_t>(bits >> 32)};
    });
    const Affine start{3, 5};
    EXPECT_EQ(real.reduce(), std::accumulate(model.begin(), model.end(), Affine()));
    EXPECT_EQ(real.reduce(start), std::accumulate(model.begin(), model.end(), start));
    real.scan();
    std::partial_sum(model.begin(), model.end(), model.begin());
    expect_same(real, model);
    real.exclusive_scan(start);
    for (Affine sum = start; Affine & element : model) sum = sum + std::exchange(element, sum);
    expect_same(real, model);
  });
}

TEST(Array, FillsAndTransformsAcrossDistributions) {
  for_each_shape([](size_t size, distribution spread, const team& members) {
    array<double> real(size, spread, members);
    array<int> other(size, distribution::block_cyclic(3), members);
    const std::vector source = fill_randomly(other, size, [](uint64_t bits) { return bits % 100; });
    if (size != 0) real[0] += 1, other[0] += 1;  // The collectives must wait for these.
    real.fill(0.5);
    real.transform([](double old) { return 2 * old; });
    real.transform(real, other, [](double old, int more) { return old + more; });
    std::vector<double> model(size);
    std::ranges::transform(source, model.begin(), [](int more) { return 1.0 + more; });
    if (size != 0) model[0] += members.size();
    expect_same(real, model);
    EXPECT_EQ(real.reduce(), std::accumulate(model.begin(), model.end(), 0.0));
  });
}

TEST(Array, Sorts) {
  const auto expect_sorted = [](size_t size, distribution spread, const team& members) {
    for (const uint64_t different : {1, 5, 1'000'000}) {
      array<int> real(size, spread, members);
      std::vector model =
          fill_randomly(real, size, [&](uint64_t bits) { return bits % different; });
      real.sort(std::greater());
      std::ranges::sort(model, std::greater());
      expect_same(real, model);
    }
  };
  for_each_shape(expect_sorted);
  expect_sorted(sized(20'000), distribution::block(), team::world());
}

TEST(Array, IsReachedByRemoteCallsAfterAMove) {
  for_each_team([](const team& members) {
    array<long> first(4, members);
    array<long> second(9, members);
    std::swap(first, second);
    const auto hop = [](auto self, array<long>& visits, int hops) -> void {
      visits[hops] += static_cast<long>(visits.size());
      if (hops != 0) post(visits.owner(hops - 1), self, self, visits, hops - 1);
    };
    post(first.owner(8), hop, hop, first, 8);
    expect_same(first, std::vector<long>(9, 9L * members.size()));
  });
}

TEST(Array, IsReachedByRemoteCallsWhileItReplacesAnother) {
  array<long> old(1);
  array<long> fresh(1);
  post(
      next_pe(), [](array<long>& either) { either[0] += 1; }, fresh);
  old = std::move(fresh);
  EXPECT_EQ(old.reduce(), n_pes());
}

TEST(Array, OutlivesTheObjectOfItsTeam) {
  array<int> real(10, team::world().split(0));
  real[9] += 1;
  EXPECT_EQ(real.reduce(), n_pes());
}

TEST(Array, ThrowsOnAllMembersIfItDoesNotFit) {
  for_each_team([](const team& members) {
    EXPECT_THROW(array<long>(SIZE_MAX / 2, members), std::bad_alloc);
    EXPECT_THROW(array<char>(size_t{1} << 50, members), std::bad_alloc);
  });
}

}  // namespace
}  // namespace pgas::test
