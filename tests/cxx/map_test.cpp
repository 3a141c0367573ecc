// pgas::map and pgas::set, against a std::map.
#include <chrono>
#include <complex>
#include <map>
#include <numeric>
#include <set>
#include <unordered_set>

#include "actors.h"

namespace pgas::test {
namespace {

using namespace std::chrono_literals;

// Collective.
template <class K, class V>
void expect_same(const map<K, V>& real, const std::map<K, V>& model) {
  ASSERT_EQ(real.size(), model.size());
  std::map<K, V> own;
  for (const auto& entry : model) {
    if (real.owner(entry.first) == my_pe()) own.insert(entry);
  }
  ASSERT_EQ(real.local().size(), own.size());
  ASSERT_TRUE((std::map<K, V>(real.local().begin(), real.local().end()) == own));
  real.quiesce();
}

// Each actor has keys of its own, and never synchronizes. So only the order of one thread's
// operations makes its answers right.
template <class K>
void act_alone(Actor& actor, map<K, std::string>& real, std::map<K, std::string>& model,
               K (*key_for)(size_t)) {
  const auto some_key = [&] { return key_for(actor.below(60) * actor.count + actor.number); };
  const auto lookup = [&](const K& key) {
    return model.contains(key) ? std::optional(model[key]) : std::nullopt;
  };
  std::vector<future<>> checks;
  const auto expect = [&](auto answer, auto wanted) {
    checks.push_back(answer.then([wanted](const auto& got) { EXPECT_EQ(got, wanted); }));
  };
  for (int step = 0; step < sized(600); ++step) {
    const K key = some_key();
    // A few values are larger than a batch.
    const std::string text(actor.below(100) == 0 ? 40'000 : actor.below(40),
                           static_cast<char>('a' + step % 26));
    const std::vector keys{some_key(), key, some_key(), key};
    switch (actor.below(12)) {
      case 0:
        if (actor.is_here) expect(real.find(key), lookup(key));
        break;
      case 1:
        if (actor.is_here) {
          expect(real.find(keys),
                 std::vector{lookup(keys[0]), lookup(key), lookup(keys[2]), lookup(key)});
          expect(real.contains(key), model.contains(key));
        }
        break;
      case 2:
      case 3:
        model.insert({key, text});
        if (actor.is_here) real.insert(key, text);
        break;
      case 4:
        model[key] = text;
        if (actor.is_here) real.insert_or_assign(key, text);
        break;
      case 5:
      case 6:
      case 7:
        model.erase(key);
        if (actor.is_here) real.erase(key);
        break;
      default:
        model[key] += text;
        if (actor.is_here)
          real.update(
              key, [](std::string& all, const std::string& more) { all += more; }, text);
    }
  }
  when_all(std::move(checks)).get();
}

template <class K>
void expect_program_order(uint64_t seed, K (*key_for)(size_t)) {
  using Model = std::map<K, std::string>;
  for_each_team([&](const team& members) {
    map<K, std::string> real(members);
    Model model;
    expect_same(real, model);
    for (int round = 0; round < 2; ++round) {
      play<Model>(members, model, ++seed,
                  [&](Actor& actor, Model& own) { act_alone(actor, real, own, key_for); });
      expect_same(real, model);
    }
    real.clear();
    expect_same(real, Model());
  });
}

TEST(Map, KeepsOneThreadsOperationsInOrder) {
  expect_program_order<uint64_t>(100, [](size_t number) { return number << 40; });
  // The lengths run from 0 to past the longest that one byte can give.
  expect_program_order<std::string>(200,
                                    [](size_t number) { return std::string(number * 5, '\0'); });
}

void add(long& sum, long more) { sum += more; }

TEST(Map, GrowsWhileAllUpdateTheSameKeys) {
  using Model = std::map<int, long>;
  for_each_team([](const team& members) {
    map<int, long> real(members);
    Model model;
    play<Model>(members, model, 300, [&](Actor& actor, Model& own) {
      for (int step = 0; step < sized(6000); ++step) {
        const auto key = static_cast<int>(actor.below(1 + actor.below(5000)));
        own[key] += step;
        if (actor.is_here) real.update(key, add, long{step});
      }
    });
    expect_same(real, model);
  });
}

TEST(Set, AgreesWithStdSet) {
  using Key = std::pair<int, std::string>;
  using Model = std::set<Key>;
  for_each_team([](const team& members) {
    set<Key> real(members);
    Model model;
    play<Model>(members, model, 400, [&](Actor& actor, Model& own) {
      for (int step = 0; step < sized(400); ++step) {
        const Key key(actor.number, std::to_string(actor.below(100)));
        const bool inserts = actor.below(3) != 0;
        inserts ? static_cast<void>(own.insert(key)) : static_cast<void>(own.erase(key));
        if (actor.is_here) inserts ? real.insert(key) : real.erase(key);
      }
    });
    ASSERT_EQ(real.size(), model.size());
    for (const Key& key : real.local()) EXPECT_TRUE(model.contains(key));
    std::vector<Key> keys(model.begin(), model.end());
    std::vector<bool> expected(keys.size(), true);
    keys.emplace_back(-1, "");
    expected.push_back(false);
    EXPECT_EQ(real.contains(keys).get(), expected);
  });
}

// With few different hashes, buckets overflow past the count that they can keep, and wrap around.
TEST(Table, AgreesWithStdMapHoweverHashesCollide) {
  std::mt19937 random(500);
  for (const uint32_t different : {2U, 50U, UINT32_MAX}) {
    detail::Table<int, int> table;
    std::map<int, int> model;
    for (int step = 0; step < 4000; ++step) {
      const auto key = static_cast<int>(random() % 800);
      const auto hash = ~static_cast<uint32_t>(detail::mix(key % different));
      const auto* found = table.find(hash, key);
      ASSERT_EQ(found != nullptr ? found->second : -1, model.contains(key) ? model[key] : -1);
      if (random() % 4 < (step < 3000 ? 1U : 3U)) {
        table.erase(hash, key);
        table.entries().destroy_retired([](uint32_t /*place*/) { return false; });
        model.erase(key);
      } else {
        table.try_emplace(table.prefetch_entry(hash), key, step);
        model.try_emplace(key, step);
      }
      ASSERT_EQ(table.size(), model.size());
    }
    EXPECT_LE(table.entries().extent(), 800U);
  }
}

// ---- Keys ----

struct Padded {
  char letter;
  double number;
  bool operator==(const Padded&) const = default;
};

struct Nested {
  char pair[2];
  std::complex<double> number;
  std::chrono::seconds time;
  bool operator==(const Nested&) const = default;
};

struct Listed {
  std::string name;
  std::vector<int> numbers;
  void serialize(auto& archive) { archive(name, numbers); }
  bool operator==(const Listed&) const = default;
};

template <class K>
void expect_two_keys(const K& one, const K& equal, const K& other) {
  set<K> keys;
  for (const K* key : {&one, &equal, &other}) keys.insert(*key);
  EXPECT_EQ(keys.size(), 2U);
}

TEST(Map, TakesEqualKeysOfAnyTypeForOne) {
  std::array<Padded, 2> padded;
  std::memset(&padded[0], 0x11 * my_pe(), sizeof(Padded));
  std::memset(&padded[1], 0xFF, sizeof(Padded));
  padded[0].letter = padded[1].letter = 'a';
  padded[0].number = 0.0, padded[1].number = -0.0;
  expect_two_keys(padded[0], padded[1], {'a', 1});
  expect_two_keys<Nested>({{1, 2}, 0.0, 1s}, {{1, 2}, -0.0, 1s}, {{1, 3}, 0.0, 1s});
  expect_two_keys<Listed>({"a", {1}}, {"a", {1}}, {"a", {1, 0}});
  expect_two_keys<std::unordered_set<int>>({1, 2, 3}, {3, 2, 1}, {1, 2});
  expect_two_keys<std::variant<int, std::tuple<std::optional<Padded>>>>(padded[0], padded[1], 0);
  expect_two_keys<void (*)(long&, long)>(add, add, [](long&, long) {});
}

TEST(Map, SpreadsKeysThatFollowAPattern) {
  const map<uint64_t, int> numbers;
  const set<std::pair<int, int>> pairs;
  const auto expect_even = [](auto owner_of) {
    std::vector<int> counts(n_pes());
    for (int step = 0; step < 2000 * n_pes(); ++step) ++counts[owner_of(step)];
    EXPECT_GT(std::ranges::min(counts), 1800);
  };
  for (const uint64_t stride :
       {uint64_t{1}, uint64_t(n_pes()), uint64_t{1} << 20, uint64_t{1} << 48}) {
    expect_even([&](int step) { return numbers.owner(step * stride); });
  }
  expect_even([&](int step) { return pairs.owner({step, step}); });
}

// ---- Loops ----

// The updates grow the table, and the very vector that the inner loop is reading.
TEST(Map, LetsALoopSendUpdatesToItsOwnEntries) {
  constexpr int kKeys = 12;
  const int length = sized(1500);
  for_each_team([&](const team& members) {
    map<int, std::vector<int>> lists(members);
    std::vector<int> numbers(length);
    std::iota(numbers.begin(), numbers.end(), kKeys);
    for (int key = 0; key < kKeys; ++key) lists.insert(key, numbers);
    lists.quiesce();

    const auto append = [](std::vector<int>& list, int number) { list.push_back(number); };
    std::vector<int> visited;
    std::vector<future<>> checks;
    auto entry = lists.local().begin();
    members.barrier();
    for (; entry != lists.local().end(); ++entry) {
      const auto& [key, list] = *entry;
      visited.push_back(key);
      for (const int number : list) {
        lists.update(key, append, number);
        lists.update(number, append, key);
      }
      ASSERT_EQ(list, numbers);
      checks.push_back(
          lists.find(key).then([&](auto found) { EXPECT_EQ(std::ssize(*found), 2 * length); }));
      checks.push_back(lists.find(std::array{key}).then([&](auto found) {
        EXPECT_EQ(std::ssize(*found[0]), 2 * length);
      }));
      lists.erase(key);
      // This sends the erasure and waits for room, which runs the questions while the loop is here.
      checks.push_back(lists.contains(key).then([](bool is_there) { EXPECT_FALSE(is_there); }));
    }
    when_all(std::move(checks)).get();
    EXPECT_EQ(members.reduce(visited.size()), size_t{kKeys});
    EXPECT_EQ(lists.size(), static_cast<size_t>(length));
    for (const auto& [number, keys] : lists.local()) EXPECT_EQ(std::ssize(keys), kKeys);
  });
}

TEST(Map, LetsALoopWaitForItsOwnEntryAndKeepsThatAlive) {
  map<int, std::string> names;
  const std::string name(100, 'x');
  for (int key = 0; key < 40; ++key) names.insert(key, name);
  quiesce();
  const size_t before = names.local().size();
  size_t visits = 0;
  for (const auto& [key, value] : names.local()) {
    ++visits;
    names.erase(key);
    names.insert(key, "new");
    EXPECT_EQ(names.find(key).get(), "new");
    EXPECT_EQ(value, name);
  }
  EXPECT_EQ(visits, before);
  EXPECT_EQ(names.size(), 40U);
  EXPECT_EQ(names.local().find(0) != names.local().end(), names.owner(0) == my_pe());
}

TEST(Map, ReusesThePlacesOfErasedKeysDuringLoops) {
  constexpr int kKeys = 200;
  map<int, int> window;
  for (int key = 0; key < kKeys; ++key) window.insert(key, 0);
  for (int round = 0; round < 10; ++round) {
    ASSERT_EQ(window.size(), size_t{kKeys});
    for (const auto& [key, value] : window.local()) {
      ASSERT_EQ(key / kKeys, round) << "The next round has run inside size()";
      const int next = key + kKeys;
      window.erase(key);
      window.insert(next, 0);
      progress();
    }
  }
  EXPECT_LE(state_of(window).table().entries().extent(), 2U * kKeys);
}

TEST(Map, RunsNothingOfTheNextRoundInsideAQuiescence) {
  for_each_team([](const team& members) {
    map<int, int> rounds(members);
    for (int round = 0; round < sized(100); ++round) {
      for (int key = 0; key < 16; ++key) rounds.insert_or_assign(key, round);
      const future<bool> sends_at_once = rounds.contains(round % 16);
      round % 2 == 0 ? rounds.quiesce() : static_cast<void>(rounds.size());
      for (const auto& [key, value] : rounds.local()) ASSERT_EQ(value, round);
    }
  });
}

TEST(Map, TakesABracedListForSeveralKeysUnlessItIsOne) {
  map<std::string, int> words;
  set<std::pair<int, int>> pairs;
  words.insert("be", 2);
  pairs.insert({1, 2});
  EXPECT_EQ(words.contains({"to", "be"}).get(), (std::vector{false, true}));
  EXPECT_EQ(words.find({"be", "or"}).get(), (std::vector<std::optional<int>>{2, std::nullopt}));
  EXPECT_TRUE(pairs.contains({1, 2}).get());
}

// ---- Functions that send ----

void visit(int key, int& visits, map<int, int>& graph, array<long>& total, int limit) {
  total[0] += 1;
  if (++visits > 1) return;
  for (const int child : {2 * key + 1, 2 * key + 2}) {
    if (child < limit) graph.update(child, visit, graph, total, limit);
  }
}

TEST(Map, QuiescesOnlyAfterTheUpdatesThatUpdatesSend) {
  for_each_team([](const team& members) {
    const int limit = sized(5000);
    map<int, int> tree(members);
    array<long> total(1, members);
    tree.update(0, visit, tree, total, limit);
    EXPECT_EQ(tree.size(), static_cast<size_t>(limit));
    EXPECT_EQ(total.reduce(), limit - 1 + members.size());
  });
}

future<> follow(map<int, int>& next, int key) {
  while (const std::optional<int> found = co_await next.find(key)) key = *found;
  next.insert(-1 - my_pe(), key);
}

TEST(Map, QuiescesOnlyAfterTheCoroutinesThatAwaitIt) {
  for_each_team([](const team& members) {
    map<int, int> next(members);
    for (int key = 0; key < 30; ++key) next.insert(key, key + 1);
    static_cast<void>(follow(next, 0));
    EXPECT_EQ(next.size(), 30U + members.size());
    EXPECT_EQ(next.find(-1 - my_pe()).get(), 30);
  });
}

future<> insert_late(set<int>& keys, int key) {
  for (int trip = 0; trip < 50; ++trip) co_await rpc(my_pe(), [] {});
  keys.insert(key);
}

TEST(Map, QuiescesOnlyAfterTheCoroutinesThatItWasSentTo) {
  for_each_team([](const team& members) {
    set<int> keys(members);
    post(members.pe(0), insert_late, keys, my_pe());
    EXPECT_EQ(keys.size(), static_cast<size_t>(members.size()));
  });
}

struct Unwritable {
  bool throws = false;
  void serialize(auto& archive) {
    archive(throws);
    if (throws) throw std::runtime_error("unwritable");
  }
};

TEST(Map, LosesOnlyTheOperationWhoseValueCannotBeWritten) {
  map<int, Unwritable> values;
  values.insert(0, {});
  for (int key = 1; key < 20; ++key) EXPECT_THROW(values.insert(key, {true}), std::runtime_error);
  for (int key = 20; key < 40; ++key) values.insert(key, {});
  const auto ignore = [](auto&&...) {};
  EXPECT_THROW(post(0, ignore, values, Unwritable{true}), std::runtime_error);
  EXPECT_THROW(values.update(0, ignore, values, Unwritable{true}), std::runtime_error);
  EXPECT_EQ(values.size(), 21U);
}

TEST(Containers, AgreeOnTheirNamesThoughSomePesHaveMore) {
  const team alone = team::world().split(my_pe());
  std::vector<set<int>> extra;
  for (int count = 0; count < 2 * my_pe(); ++count) extra.emplace_back(alone).insert(count);
  set<int> shared;
  shared.insert(my_pe());
  EXPECT_EQ(shared.size(), static_cast<size_t>(n_pes()));
  for (const set<int>& each : extra) EXPECT_EQ(each.size(), 1U);
}

}  // namespace
}  // namespace pgas::test
