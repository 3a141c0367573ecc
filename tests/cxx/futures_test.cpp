// future::then and when_all.
#include <gtest/gtest.h>

#include <memory>
#include <pgas/pgas.hpp>
#include <random>

#include "support/job.h"

namespace pgas::test {
namespace {

// Finishes when the test says so, which fixes the order of events.
struct Gate {
  future<int> result() const { return future<int>(promise); }
  void open(int value) const {
    promise->value = value;
    promise->finish();
  }
  void fail(int value) const {
    promise->set_exception(std::make_exception_ptr(value));
    promise->finish();
  }

  detail::Promise<int>* promise = new detail::Promise<int>;
};

future<int> at_once(int value) { co_return value; }
future<> nothing() { co_return; }
int twice(int value) { return 2 * value; }

template <class T>
int thrown_by(future<T> failed) {
  try {
    failed.get();
  } catch (int value) {
    return value;
  }
  return -1;
}

TEST(Then, RunsAtOnceOrWhenTheResultComesAndEmptiesItsFuture) {
  int seen = 0;
  const auto note = [&](int value) { seen = value; };
  future<int> ready = at_once(1);
  future<> first = ready.then(note);
  EXPECT_FALSE(ready.valid());
  EXPECT_EQ(seen, 1);

  const Gate gate;
  static_cast<void>(gate.result().then(note));
  EXPECT_EQ(seen, 1);
  gate.open(2);
  EXPECT_EQ(seen, 2);

  auto owner = first.then([kept = std::make_unique<int>(3)]() mutable { return std::move(kept); });
  EXPECT_EQ(owner.then([](std::unique_ptr<int> kept) { return *kept; }).get(), 3);
}

TEST(Then, UnwrapsAFutureAndKeepsWhatACoroutineRefersTo) {
  const auto add = [offset = std::vector{1}](const int& value) -> future<int> {
    const int doubled = co_await rpc(next_pe(), twice, value);
    co_return doubled + value + offset[0];
  };
  EXPECT_EQ(rpc(next_pe(), twice, 5).then(add).get(), 31);
  future<> done = nothing().then([] { return rpc(next_pe(), [] {}); });
  done.get();
}

TEST(Then, PassesExceptionsOn) {
  const Gate gate;
  future<> skipped = gate.result().then([](int /*value*/) { ADD_FAILURE(); });
  gate.fail(7);
  EXPECT_EQ(thrown_by(std::move(skipped)), 7);
  EXPECT_EQ(thrown_by(at_once(8).then([](int value) -> int { throw value; }).then(twice)), 8);
}

TEST(Then, RunsALongChainWithoutNesting) {
  constexpr int kLinks = 100'000;
  const Gate gate;
  future<int> chain = gate.result();
  for (int link = 0; link < kLinks; link += 2) {
    chain = chain.then([](int value) { return at_once(value + 1); });
    chain = when_all(chain).then([](std::tuple<int> value) { return std::get<0>(value) + 1; });
  }
  gate.open(0);
  EXPECT_EQ(chain.get(), kLinks);
}

TEST(WhenAll, GivesATupleAVectorOrNothing) {
  future<int> named = rpc(next_pe(), twice, 1);
  auto mixed = when_all(named, nothing(), when_all(at_once(3)));
  EXPECT_FALSE(named.valid());
  EXPECT_TRUE(mixed.get() == std::make_tuple(2, std::monostate(), std::tuple(3)));

  std::vector<future<>> all_void;
  all_void.push_back(when_all(nothing(), rpc(next_pe(), [] {})));
  all_void.push_back(when_all());
  future<> done = when_all(std::move(all_void));
  done.get();
  EXPECT_TRUE(when_all(std::vector<future<int>>()).get().empty());
}

TEST(WhenAll, WaitsForAllInAnyOrderAndThrowsTheFirstException) {
  std::minstd_rand random(1);
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    const std::vector<Gate> gates(1 + random() % 6);
    std::vector<future<int>> futures;
    std::vector<int> numbers;
    for (const Gate& gate : gates) {
      numbers.push_back(static_cast<int>(futures.size()));
      futures.push_back(gate.result());
    }
    future<std::vector<int>> all = when_all(std::move(futures));

    std::vector<int> order = numbers;
    std::shuffle(order.begin(), order.end(), random);
    std::optional<int> first_failed;
    for (const int number : order) {
      EXPECT_FALSE(all.ready());
      const Gate& gate = gates[static_cast<size_t>(number)];
      if (random() % 4 == 0) {
        gate.fail(number);
        first_failed = std::min(number, first_failed.value_or(number));
      } else {
        gate.open(number);
      }
    }
    if (first_failed) {
      EXPECT_EQ(thrown_by(std::move(all)), *first_failed);
    } else {
      EXPECT_EQ(all.get(), numbers);
    }
  }
}

TEST(WhenAll, AndThenWaitForTheirTransfersWhenDropped) {
  const symmetric<int> source(1000, my_pe() + 1);
  std::vector<int> copy(source.size());
  const Gate gate;
  static_cast<void>(when_all(gate.result(), get(copy, source.on(next_pe()))).then([](auto) {}));
  EXPECT_EQ(copy.back(), next_pe() + 1);
  gate.open(0);
}

TEST(Threads, ChainAndJoinFuturesAtOnce) {
  run_threads(3, [](int thread) {
    for (int round = 0; round < sized(100); ++round) {
      auto both = when_all(rpc(next_pe(), twice, round).then(twice), rpc(my_pe(), twice, thread));
      EXPECT_TRUE(both.get() == std::tuple(4 * round, 2 * thread));
    }
  });
  quiesce();
}

}  // namespace
}  // namespace pgas::test
