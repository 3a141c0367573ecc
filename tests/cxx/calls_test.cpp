// post, rpc, futures and per_pe, and what can be sent.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <numeric>
#include <pgas/pgas.hpp>
#include <set>
#include <unordered_map>

#include "library.h"
#include "support/job.h"

namespace {

thread_local long allocations = 0;

}  // namespace

void* operator new(size_t bytes) {
  ++allocations;
  if (void* block = std::malloc(bytes)) return block;
  throw std::bad_alloc();
}
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }

namespace pgas::test {
namespace {

// ---- What can be sent ----

template <class T>
T echo(const T& value) {
  const auto identity = [](T received) { return received; };
  return rpc(next_pe(), identity, value).get();
}

template <class... Values>
bool survives(const Values&... values) {
  return echo(std::tuple(values...)) == std::tuple(values...);
}

struct WithoutDefault {
  explicit WithoutDefault(int given) : number(given) {}
  bool operator==(const WithoutDefault&) const = default;
  int number;
};

struct Tree {
  void serialize(auto& archive) { archive(label, children); }
  bool operator==(const Tree&) const = default;
  std::string label;
  std::vector<Tree> children;
};

struct Foreign {
  int sent = 0;
  int left_behind = 0;
};
void serialize(auto& archive, Foreign& value) { archive(value.sent); }

// It writes nothing, and reads a number.
struct Lopsided {
  void serialize(auto& archive) {
    if (number == 0) archive(number);
  }
  int number = 0;
};

int twice(int number) noexcept { return 2 * number; }

TEST(Sending, PlainValuesSurvive) {
  EXPECT_TRUE(survives('x', -7, 2.5, true, std::byte{200}, UINT64_MAX, WithoutDefault(4),
                       std::array{1, 2, 3}, std::monostate()));
}

TEST(Sending, ContainersSurvive) {
  using Words = std::vector<std::string>;
  EXPECT_TRUE(survives(std::string("a\0b", 3), std::u32string(U"wide"), std::string(),
                       std::vector<double>(), std::vector{true, false, true}, Words{"", "one"},
                       std::vector{WithoutDefault(1)}));
  EXPECT_TRUE(survives(std::deque{1, 2}, std::list{3, 4}, std::forward_list{5, 6},
                       std::multiset{7, 7}, std::map<int, Words>{{1, {"a"}}, {2, {}}},
                       std::unordered_map<std::string, int>{{"k", 9}, {"l", 8}}));
}

TEST(Sending, WrappersSurvive) {
  using Choice = std::variant<int, std::string, int>;
  EXPECT_TRUE(survives(std::optional<std::string>(), std::optional<std::string>("some"),
                       Choice("text"), Choice(std::in_place_index<2>, 5), std::pair(1, 'b'),
                       std::array<std::string, 2>{"c", "d"}));
}

TEST(Sending, ATypeSaysWhatItsPartsAre) {
  const Tree tree{"root", {{"leaf", {}}, {"branch", {{"twig", {}}}}}};
  EXPECT_TRUE(echo(tree) == tree);
  const Foreign foreign = echo(std::vector{Foreign{3, 4}}).at(0);
  EXPECT_EQ(foreign.sent, 3);
  EXPECT_EQ(foreign.left_behind, 0);
}

TEST(Sending, ReadingMoreThanWasWrittenThrows) {
  const auto ignore = [](Lopsided) {};
  EXPECT_THROW(rpc(next_pe(), ignore, Lopsided{1}).get(), remote_error);
  EXPECT_THROW(rpc(next_pe(), [] { return Lopsided{1}; }).get(), std::length_error);
}

TEST(Sending, ViewsArriveAsContainers) {
  const auto join = [](const std::string& literal, std::string_view view, std::vector<int> span) {
    return literal + std::string(view) + std::to_string(span.at(1));
  };
  const std::array numbers{1, 2, 3};
  const auto part = std::string_view("abcd").substr(1, 2);
  EXPECT_EQ(rpc(next_pe(), join, "x", part, std::span(numbers).last(2)).get(), "xbc3");
}

TEST(Sending, EverySizeSurvives) {
  for (const size_t size : {999, 1000, 1001, 1008, 1009, 1025, 70'000, sized(3'000'000)}) {
    std::vector<uint8_t> bytes(size);
    std::iota(bytes.begin(), bytes.end(), my_pe());
    EXPECT_TRUE(survives(1, bytes, 2)) << size;
  }
}

// ---- Functions ----

TEST(Functions, MayBePlainOrGenericOrHaveState) {
  struct Adder {
    int operator()(int number) const { return number + amount; }
    int amount;
  };
  const auto apply = [](auto function, auto number) { return function(number); };
  EXPECT_EQ(rpc(next_pe(), twice, 4).get(), 8);
  EXPECT_EQ(rpc(next_pe(), Adder{5}, 4).get(), 9);
  EXPECT_EQ(rpc(next_pe(), apply, &twice, 5).get(), 10);
}

TEST(Functions, MayBeInASharedLibrary) {
  EXPECT_EQ(ask_from_library(next_pe(), 7), 1000 * next_pe() + 7);
  EXPECT_EQ(rpc(next_pe(), static_cast<int (*)(int)>(std::toupper), 'a').get(), 'A');
}

TEST(Functions, MayBeInLibrariesThatPesLoadInDifferentOrders) {
  const std::array paths{FIRST_PLUGIN, SECOND_PLUGIN};
  std::array<void*, 2> plugins{};
  for (const int which : {my_pe() % 2, 1 - my_pe() % 2}) {
    plugins[which] = dlopen(paths[which], RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(plugins[which], nullptr) << dlerror();
  }
  quiesce();
  for (void* plugin : plugins) {
    auto* ask = reinterpret_cast<int (*)(int, int)>(dlsym(plugin, "ask_from_library"));
    EXPECT_EQ(ask(next_pe(), 8), 1000 * next_pe() + 8);
  }
}

// ---- rpc ----

TEST(Rpc, RunsOnItsTargetWhichMayBeTheCaller) {
  std::vector<future<int>> answers(n_pes());
  for (int pe = 0; pe < n_pes(); ++pe) answers[pe] = rpc(pe, my_pe);
  for (int pe = n_pes() - 1; pe >= 0; --pe) EXPECT_EQ(answers[pe].get(), pe);
  EXPECT_FALSE(answers[0].valid());
}

TEST(Rpc, IsServedByAPeInAnOpenShmemWait) {
  symmetric<int> done(1);
  if (my_pe() == 0) {
    for (int pe = 0; pe < n_pes(); ++pe) {
      EXPECT_EQ(rpc(pe, my_pe).get(), pe);
      shmem_int_atomic_set(done.data(), 1, pe);
    }
  }
  shmem_int_wait_until(done.data(), SHMEM_CMP_EQ, 1);
}

TEST(Rpc, CanBePolled) {
  future<int> answer = rpc(next_pe(), twice, 21);
  while (!answer.ready()) {
  }
  EXPECT_EQ(answer.get(), 42);
}

TEST(Rpc, MayReturnAnOveralignedValue) {
  struct alignas(256) Wide {
    int number;
  };
  for (int round = 0; round < 4; ++round) {
    const std::unique_ptr<detail::PromiseBase> promise(new detail::Promise<Wide>);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(promise.get()) % alignof(Wide), 0U);
  }
  EXPECT_EQ(echo(Wide{3}).number, 3);
}

remote_error error_of(future<> result) {
  try {
    result.get();
  } catch (const remote_error& error) {
    return error;
  }
  return {-1, "nothing was thrown"};
}

void throw_text(const std::string& text) { throw std::invalid_argument(text); }

TEST(Rpc, BringsBackAnException) {
  const remote_error error = error_of(rpc(next_pe(), throw_text, "no such key"));
  EXPECT_STREQ(error.what(), "no such key");
  EXPECT_EQ(error.pe(), next_pe());
  EXPECT_STREQ(error_of(rpc(next_pe(), [] { throw 5; })).what(),
               "something that is not a std::exception");
}

TEST(Rpc, RunsEvenIfItsFutureIsDropped) {
  per_pe<int> runs;
  static_cast<void>(runs.rpc(next_pe(), [](int& count) { return std::string(++count * 99, 'x'); }));
  quiesce();
  EXPECT_EQ(*runs, 1);
}

TEST(Rpc, OneExceptionExcusesThoseInTheFuturesThatItDestroys) {
  const auto fail_three_times = [] {
    future<> finished = rpc(next_pe(), throw_text, "first");
    rpc(next_pe(), my_pe).wait();
    future<> taken = rpc(next_pe(), throw_text, "second");
    taken.wait();
    const future<> pending = rpc(next_pe(), throw_text, "third");
    taken.get();
  };
  EXPECT_THROW(fail_three_times(), remote_error);
  quiesce();
}

// To itself, so that no network has a part in the count.
TEST(Rpc, AllocatesNothingOnceWarm) {
  const auto relay = [](int number) -> future<int> {
    co_return co_await rpc(my_pe(), twice, number);
  };
  const auto work = [&] {
    const long before = allocations;
    for (int round = 0; round < 200; ++round) {
      post(my_pe(), twice, round);
      rpc(my_pe(), relay, round).wait();
    }
    return allocations - before;
  };
  work();
  // The library's queues may still grow, but nothing may allocate in every round.
  EXPECT_LT(work(), 100);
}

// ---- Coroutines ----

future<int> sum_of_pes(int from) {
  if (from == n_pes()) co_return 0;
  const int rest = co_await rpc(from, sum_of_pes, from + 1);
  co_return from + rest;
}

TEST(Coroutines, ServeAndMakeCallsInTurn) {
  EXPECT_EQ(sum_of_pes(0).get(), n_pes() * (n_pes() - 1) / 2);
}

TEST(Coroutines, KeepTheArgumentsThatTheyReferTo) {
  const auto slow_echo = [](const std::string& text) -> future<std::string> {
    co_await rpc(next_pe(), twice, 1);
    co_return text;
  };
  const std::string first(100, 'a');
  const std::string second(100, 'b');
  future<std::string> first_echo = rpc(next_pe(), slow_echo, first);
  EXPECT_EQ(rpc(next_pe(), slow_echo, second).get(), second);
  EXPECT_EQ(first_echo.get(), first);
}

TEST(Coroutines, PassOnAnExceptionWithThePeThatThrewIt) {
  const auto forward = [](int pe) -> future<> { co_await rpc(pe, throw_text, "deep"); };
  const remote_error error = error_of(rpc(next_pe(), forward, previous_pe()));
  EXPECT_STREQ(error.what(), "deep");
  EXPECT_EQ(error.pe(), previous_pe());
}

TEST(Coroutines, KeepTheTypeOfTheirOwnException) {
  const auto fail_late = []() -> future<> {
    co_await rpc(next_pe(), twice, 1);
    throw_text("late");
  };
  EXPECT_THROW(fail_late().get(), std::invalid_argument);
}

TEST(Coroutines, MayAwaitEachOtherInAChainOfAnyLength) {
  const auto successor = [](future<int> before) -> future<int> { co_return co_await before + 1; };
  constexpr int kLinks = 200'000;  // Their nested calls would not fit on a stack.
  future<int> chain = rpc(my_pe(), twice, 0);
  for (int link = 0; link < kLinks; ++link) chain = successor(std::move(chain));
  EXPECT_EQ(chain.get(), kLinks);
}

TEST(Coroutines, AreReadyOnlyOnceTheirParametersAreGone) {
  struct Witness {
    explicit Witness(std::function<void()> given) : at_end(std::move(given)) {}
    Witness(Witness&& other) noexcept : at_end(std::exchange(other.at_end, nullptr)) {}
    ~Witness() {
      if (at_end) at_end();
    }
    std::function<void()> at_end;
  };
  const auto hold = [](Witness) -> future<> { co_await rpc(my_pe(), twice, 1); };
  bool was_ready = true;
  future<> held;
  const auto look = [&] { was_ready = held.await_ready(); };
  held = hold(Witness(look));
  held.wait();
  EXPECT_FALSE(was_ready);
}

// ---- post, quiesce and per_pe ----

TEST(Post, KeepsItsOrderAmongRpcs) {
  per_pe<std::vector<int>> log;
  const auto append = [](std::vector<int>& own, int number, const std::string&) {
    own.push_back(number);
  };
  std::vector<int> expected(sized(3000));
  std::iota(expected.begin(), expected.end(), 0);
  for (const int number : expected) {
    const std::string ballast(number % 100 == 0 ? 40'000 : 0, 'x');
    if (number % 7 == 0) {
      static_cast<void>(log.rpc(next_pe(), append, number, ballast));
    } else {
      log.post(next_pe(), append, number, ballast);
    }
  }
  EXPECT_TRUE(log.rpc(next_pe(), [](std::vector<int>& own) { return own; }).get() == expected);
}

TEST(Post, RunsInProgress) {
  per_pe<bool> arrived;
  arrived.post(next_pe(), [](bool& own) { own = true; });
  EXPECT_TRUE(eventually([&] { return progress(), *arrived; }));
}

TEST(Rpc, IsAnsweredByTheProgressThatRunsIt) {
  per_pe<bool> asked;
  const symmetric<int> answered(1);
  const atomic_ref flag(answered.on(0));
  if (my_pe() == n_pes() - 1) {
    asked.rpc(0, [](bool& own) { own = true; }).get();
    flag.store(1);
  }
  if (my_pe() != 0) return;
  ASSERT_TRUE(eventually([&] { return progress(), *asked; }));
  EXPECT_TRUE(eventually([&] { return __atomic_load_n(answered.data(), __ATOMIC_ACQUIRE) == 1; }));
}

void spread(per_pe<int>& visits, int depth) {
  ++*visits;
  for (int branch = 0; depth > 0 && branch < 2; ++branch) {
    post((my_pe() + branch + 1) % n_pes(), spread, visits, depth - 1);
  }
}

TEST(Quiesce, WaitsForWhatFunctionsPostInTurn) {
  per_pe<int> visits;
  post(next_pe(), spread, visits, 8);
  quiesce();
  EXPECT_EQ(*visits, 511);
}

TEST(Quiesce, RunsNothingThatWasSentAfterIt) {
  per_pe<int> count;
  for (int round = 1; round <= sized(100); ++round) {
    count.post(next_pe(), [](int& own) { ++own; });
    quiesce();
    EXPECT_EQ(*count, round);
  }
}

TEST(PerPe, IsThereFromTheFirstMessageToTheLast) {
  struct Counter {
    explicit Counter(int* given) : report(given) {}
    Counter(const Counter&) = delete;
    ~Counter() { *report = count; }
    int* report;
    int count = 0;
  };
  for (int round = 0; round < sized(20); ++round) {
    int count = -1;
    {
      const per_pe<Counter> counter(&count);
      for (int pe = 0; pe < n_pes(); ++pe) counter.post(pe, [](Counter& own) { ++own.count; });
    }
    EXPECT_EQ(count, n_pes());
  }
}

TEST(PerPe, ObjectsOfOneTypeStayApart) {
  const auto read = [](int own) { return own; };
  auto first = std::make_unique<per_pe<int>>(100 + my_pe());
  const per_pe<int> second(200 + my_pe());
  EXPECT_EQ(first->rpc(next_pe(), read).get(), 100 + next_pe());
  first.reset();
  const per_pe<int> third(300 + my_pe());
  EXPECT_EQ(second.rpc(next_pe(), read).get(), 200 + next_pe());
  EXPECT_EQ(third.rpc(next_pe(), read).get(), 300 + next_pe());
}

TEST(Job, Nests) {
  const per_pe<int> part(my_pe());
  { const job inner(SHMEM_THREAD_SINGLE); }
  EXPECT_EQ(part.rpc(next_pe(), [](int own) { return own; }).get(), next_pe());
}

TEST(Threads, CallAtOnceWhileFunctionsRunOneAtATime) {
  constexpr int kThreads = 4;
  const int rounds = sized(200);
  per_pe<int> count;
  const symmetric<int> source(1, my_pe());
  const auto bump = [](int& own, ptr<int> remote) -> future<int> {
    const int fetched = co_await get(remote);
    const int before = own;
    sched_yield();
    own = before + 1;
    co_return fetched;
  };
  run_threads(kThreads, [&](int /*thread*/) {
    for (int round = 0; round < rounds; ++round) {
      static_cast<void>(rpc(next_pe(), twice, round));
      EXPECT_EQ(count.rpc(next_pe(), bump, source.on(my_pe())).get(), my_pe());
    }
  });
  quiesce();
  EXPECT_EQ(*count, kThreads * rounds);
}

}  // namespace
}  // namespace pgas::test
