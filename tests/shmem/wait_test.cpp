#include <gtest/gtest.h>
#include <shmem.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <limits>
#include <thread>

#include "call.h"
#include "types.h"

namespace pgas::test {
namespace {

constexpr size_t kCount = 5;
using Set = std::bitset<kCount>;
using Indices = std::array<size_t, kCount>;

constexpr std::array kComparisons = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                                     SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};

// The cases are stated on levels, which rise with the values that they stand for.
constexpr int kLevels = 5;
using Levels = std::array<int, kCount>;

bool holds(int level, int cmp, int against) {
  switch (cmp) {
    case SHMEM_CMP_EQ:
      return level == against;
    case SHMEM_CMP_NE:
      return level != against;
    case SHMEM_CMP_GT:
      return level > against;
    case SHMEM_CMP_GE:
      return level >= against;
    case SHMEM_CMP_LT:
      return level < against;
    default:
      return level <= against;
  }
}

// A comparison of the wrong width or signedness puts these out of order.
template <class T>
T value_at(int level) {
  constexpr T kMin = std::numeric_limits<T>::min();
  constexpr T kMax = std::numeric_limits<T>::max();
  constexpr T kMiddle = std::is_signed_v<T> ? 0 : kMax / 2 + 1;
  return std::array<T, kLevels>{kMin, kMiddle - 1, kMiddle, kMiddle + 1, kMax}[level];
}

template <class T>
std::array<T, kCount> values_at(const Levels& levels) {
  std::array<T, kCount> values{};
  for (size_t index = 0; index < kCount; ++index) values[index] = value_at<T>(levels[index]);
  return values;
}

// One call on a set that does not change, and the right answer.
struct Query {
  size_t count;
  const int* status;
  int cmp;
  Levels against;
  Set included;
  Set matching;
};

constexpr Levels kStored = {2, 0, 4, 1, 3};

Query make_query(size_t count, const int* status, int cmp, const Levels& against) {
  Query query{count, status, cmp, against, {}, {}};
  for (size_t index = 0; index < count; ++index) {
    query.included[index] = status == nullptr || status[index] == 0;
    query.matching[index] = query.included[index] && holds(kStored[index], cmp, against[index]);
  }
  return query;
}

std::vector<Query> make_queries(bool vector) {
  // These lie in read-only pages, so a call that wrote to its mask would crash.
  static constexpr std::array<Levels, 4> kMasks = {
      {{0, 0, 0, 0, 0}, {1, 0, -1, 0, 256}, {1, 1, 1, 1, 0}, {1, 1, 1, 1, 1}}};
  std::vector<Query> queries;
  for (const int cmp : kComparisons) {
    for (int level = 0; level < kLevels; ++level) {
      Levels against{};
      for (size_t index = 0; index < kCount; ++index) {
        against[index] = vector ? (kStored[index] + level) % kLevels : level;
      }
      for (const size_t count : {size_t{0}, size_t{2}, kCount}) {
        queries.push_back(make_query(count, nullptr, cmp, against));
        for (const Levels& mask : kMasks) {
          queries.push_back(make_query(count, mask.data(), cmp, against));
        }
      }
    }
  }
  return queries;
}

enum class Form { kAll, kAny, kSome };

bool is_wait(std::string_view name) { return name.find("_wait") != std::string_view::npos; }

bool is_satisfied(Form form, const Query& query) {
  return form == Form::kAll ? query.matching == query.included
                            : query.matching.any() || query.included.none();
}

struct Answer {
  size_t result;  // 1 for a call that returns nothing.
  Indices indices;
};

void expect_answer(std::string_view name, Form form, const Query& query, const Answer& answer) {
  bool right = false;
  if (form == Form::kAll) {
    right = answer.result == (query.matching == query.included ? 1 : 0);
  } else if (form == Form::kAny) {
    right = query.matching.none() ? answer.result == SIZE_MAX
                                  : answer.result < kCount && query.matching[answer.result];
  } else if (answer.result == query.matching.count()) {
    Set reported;
    for (size_t i = 0; i < answer.result; ++i) reported.set(answer.indices[i]);
    right = reported == query.matching;
  }
  EXPECT_TRUE(right) << name << " returned " << answer.result << " for comparison " << query.cmp
                     << " with level " << query.against[0] << " first; included " << query.included
                     << ", matching " << query.matching;
}

template <class Call, class T>
constexpr bool kIsVector =
    std::is_invocable_v<Call, Scene, T*, size_t, const int*, int, const T*> ||
    std::is_invocable_v<Call, Scene, T*, size_t, size_t*, const int*, int, const T*>;

// Gives the twelve set forms one signature.
template <class T, class Call>
Answer ask(const Scene& scene, Call call, T* ivars, const Query& query) {
  const std::array<T, kCount> values = values_at<T>(query.against);
  std::conditional_t<kIsVector<Call, T>, const T*, T> against{};
  if constexpr (kIsVector<Call, T>) {
    against = values.data();
  } else {
    against = values[0];
  }
  Answer answer{1, {}};
  if constexpr (requires { call(scene, ivars, 0, nullptr, nullptr, 0, against); }) {
    answer.result =
        call(scene, ivars, query.count, answer.indices.data(), query.status, query.cmp, against);
  } else if constexpr (std::is_void_v<decltype(call(scene, ivars, 0, nullptr, 0, against))>) {
    call(scene, ivars, query.count, query.status, query.cmp, against);
  } else {
    answer.result = call(scene, ivars, query.count, query.status, query.cmp, against);
  }
  return answer;
}

template <class T>
T* store(const Scene& scene, const Levels& levels) {
  std::copy_n(values_at<T>(levels).begin(), kCount, scene.dest<T>());
  return scene.dest<T>();
}

template <class T>
void set_remotely(T* ivar, T value, int pe) {
  if constexpr (sizeof(T) == sizeof(short)) {
    // There are no atomics this narrow, and only a quiet promises to deliver a put.
    shmem_p(ivar, value, pe);
    shmem_quiet();
  } else {
    shmem_atomic_set(ivar, value, pe);
  }
}

// Passes a turn round the ring, so that most members start to wait before they are woken.
void relay(const Scene& scene, auto wake_next, auto wait) {
  scene.barrier();
  if (scene.rank == 0) wake_next();
  wait();
  if (scene.rank != 0) wake_next();
  scene.quiet();
}

template <class T, class Call>
void check_set(const Scene& scene, Call call, Form form) {
  T* ivars = store<T>(scene, kStored);
  for (const Query& query : make_queries(kIsVector<Call, T>)) {
    if (is_wait(call.name) && !is_satisfied(form, query)) continue;
    expect_answer(call.name, form, query, ask(scene, call, ivars, query));
  }
}

// Element 0 is masked: it must neither end nor prolong the wait.
template <class T>
void check_set_wakes(const Scene& scene, auto call, Form form) {
  static constexpr Levels kMask = {1, 0, 0, 0, 0};
  const bool all = form == Form::kAll;
  T* ivars = store<T>(scene, all ? Levels{0, 4, 0, 4, 0} : Levels{4, 0, 0, 0, 0});
  const Query query = {kCount,          kMask.data(), SHMEM_CMP_EQ,
                       {4, 4, 4, 4, 4}, 0b11110,      all ? 0b11110U : 0b10000U};
  relay(
      scene,
      [&] {
        if (all) set_remotely(&ivars[2], value_at<T>(4), scene.next());
        set_remotely(&ivars[4], value_at<T>(4), scene.next());
      },
      [&] {
        expect_answer(call.name, form, query, ask(scene, call, ivars, query));
        expect_value(call.name, ivars[2], value_at<T>(all ? 4 : 0));
        expect_value(call.name, ivars[4], value_at<T>(4));
      });
}

template <class T>
void check_wait_set(const Scene& scene, auto call, Form form) {
  check_set<T>(scene, call, form);
  check_set_wakes<T>(scene, call, form);
}

template <class T>
void check_fairness(const Scene& scene, auto call) {
  T* ivars = store<T>(scene, kStored);
  const Query query = make_query(kCount, nullptr, SHMEM_CMP_GE, {2, 2, 2, 2, 2});
  Set reported;
  // The bound leaves room for a library that starts each scan at random.
  for (int attempt = 0; attempt < 1000 && reported != query.matching; ++attempt) {
    reported.set(ask(scene, call, ivars, query).result);
  }
  expect_value(call.name, reported.to_ulong(), query.matching.to_ulong());
}

template <class T>
void check_test(const Scene& scene, auto call) {
  T* ivars = store<T>(scene, kStored);
  for (const int cmp : kComparisons) {
    for (size_t index = 0; index < kCount; ++index) {
      for (int level = 0; level < kLevels; ++level) {
        expect_value(call.name, call(scene, &ivars[index], cmp, value_at<T>(level)),
                     holds(kStored[index], cmp, level) ? 1 : 0);
      }
    }
  }
}

// Each comparison is false at `before`, by as little as it can be, and true at `after`.
struct Change {
  int cmp;
  int before;
  int after;
};
constexpr int kAgainst = 2;

template <class T>
void check_change(const Scene& scene, std::string_view name, Change change, auto wait) {
  T* ivar = scene.dest<T>();
  *ivar = value_at<T>(change.before);
  relay(
      scene, [&] { set_remotely(ivar, value_at<T>(change.after), scene.next()); },
      [&] {
        wait(ivar);
        expect_value(name, *ivar, value_at<T>(change.after));
      });
}

template <class T>
void check_wait_until(const Scene& scene, auto call) {
  for (const Change change :
       {Change{SHMEM_CMP_EQ, 1, 2}, Change{SHMEM_CMP_NE, 2, 3}, Change{SHMEM_CMP_GT, 2, 3},
        Change{SHMEM_CMP_GE, 1, 2}, Change{SHMEM_CMP_LT, 2, 1}, Change{SHMEM_CMP_LE, 3, 2}}) {
    check_change<T>(scene, call.name, change,
                    [&](T* ivar) { call(scene, ivar, change.cmp, value_at<T>(kAgainst)); });
  }
}

template <class T>
void check_old_wait(const Scene& scene, auto call) {
  check_change<T>(scene, call.name, {SHMEM_CMP_NE, kAgainst, 0},
                  [&](T* ivar) { call(scene, ivar, value_at<T>(kAgainst)); });
}

TEST(Test, ComparesInTheTypeOfTheVariable) {
  for_each_world([](const Scene& scene) { WAIT_TYPES(TYPED, test, check_test); });
}

TEST(Test, SetFormsHonourCountsAndMasks) {
  for_each_world([](const Scene& scene) {
    WAIT_TYPES(TYPED_WITH, test_all, check_set, Form::kAll);
    WAIT_TYPES(TYPED_WITH, test_any, check_set, Form::kAny);
    WAIT_TYPES(TYPED_WITH, test_some, check_set, Form::kSome);
    WAIT_TYPES(TYPED_WITH, test_all_vector, check_set, Form::kAll);
    WAIT_TYPES(TYPED_WITH, test_any_vector, check_set, Form::kAny);
    WAIT_TYPES(TYPED_WITH, test_some_vector, check_set, Form::kSome);
  });
}

TEST(Test, PollingSeesARemoteUpdate) {
  for_each_memory([](Memory memory) {
    const Symmetric<int> flag(memory);
    shmem_int_atomic_set(flag.data(), 1 + shmem_my_pe(), next_pe());
    while (shmem_int_test(flag.data(), SHMEM_CMP_NE, 0) == 0) std::this_thread::yield();
    EXPECT_EQ(flag[0], 1 + previous_pe());
  });
}

TEST(Wait, ReturnsOnceAnotherPeMakesTheComparisonTrue) {
  for_each_world([](const Scene& scene) { WAIT_TYPES(TYPED, wait_until, check_wait_until); });
}

TEST(Wait, SetFormsHonourCountsAndMasks) {
  for_each_world([](const Scene& scene) {
    WAIT_TYPES(TYPED_WITH, wait_until_all, check_wait_set, Form::kAll);
    WAIT_TYPES(TYPED_WITH, wait_until_any, check_wait_set, Form::kAny);
    WAIT_TYPES(TYPED_WITH, wait_until_some, check_wait_set, Form::kSome);
    WAIT_TYPES(TYPED_WITH, wait_until_all_vector, check_wait_set, Form::kAll);
    WAIT_TYPES(TYPED_WITH, wait_until_any_vector, check_wait_set, Form::kAny);
    WAIT_TYPES(TYPED_WITH, wait_until_some_vector, check_wait_set, Form::kSome);
  });
}

TEST(Wait, DeprecatedNamesWaitForAChange) {
  for_each_world([](const Scene& scene) {
    OLD_INTEGER_TYPES(TYPED, wait, check_old_wait);
    check_old_wait<long>(scene, CALL(wait));
    check_wait_until<long>(scene,
                           Call<void, long*, int, long>{"shmem_wait_until", shmem_wait_until});
  });
}

TEST(Any, EventuallyReportsEveryMatch) {
  for_each_world([](const Scene& scene) {
    WAIT_TYPES(TYPED, test_any, check_fairness);
    WAIT_TYPES(TYPED, test_any_vector, check_fairness);
    WAIT_TYPES(TYPED, wait_until_any, check_fairness);
    WAIT_TYPES(TYPED, wait_until_any_vector, check_fairness);
  });
}

// One cursor that all calls share would step through each set by two.
TEST(Any, IsFairToTwoSetsThatArePolledInTurn) {
  const Symmetric<int> first(Memory::kHeap, 2, 1);
  const Symmetric<int> second(Memory::kHeap, 2, 1);
  Set from_first;
  Set from_second;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    from_first.set(shmem_int_test_any(first.data(), 2, nullptr, SHMEM_CMP_EQ, 1));
    from_second.set(shmem_int_test_any(second.data(), 2, nullptr, SHMEM_CMP_EQ, 1));
  }
  EXPECT_EQ(from_first.count(), 2U);
  EXPECT_EQ(from_second.count(), 2U);
}

}  // namespace
}  // namespace pgas::test
