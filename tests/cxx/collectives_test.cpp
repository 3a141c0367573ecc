// The collectives of a team, compared with a serial model.
#include <gtest/gtest.h>

#include <memory>
#include <pgas/pgas.hpp>
#include <random>

#include "support/job.h"

namespace pgas::test {
namespace {

using Texts = std::vector<std::string>;

// The same on every PE. Its length is often zero, or near the most that a first message holds.
std::string text_of(int seed, int from, int to = 0) {
  std::minstd_rand random(static_cast<unsigned>(((seed * 64 + from) * 64 + to + 1) * 7919));
  constexpr std::array<size_t, 5> kLengths{0, 1, 440, 460, 20'000};
  const size_t base = kLengths[random() % kLengths.size()];
  std::string text(base == 0 ? 0 : base + random() % 10, static_cast<char>('a' + from));
  for (size_t i = 0; i < text.size(); i += 97) text[i] = static_cast<char>(random());
  return text;
}

// A Keyed is serialized, and has neither a default constructor nor an assignment.
struct Key {
  explicit Key(size_t given) : number(given) {}
  bool operator==(const Key&) const = default;
  size_t number;
};
using Keyed = std::pair<const Key, std::string>;

// `make` turns a text into a T, and `join` does to two Ts what + does to their texts.
template <class T>
void compare_with_model(const team& members, int seed, T (*make)(const std::string&),
                        T (*join)(const T&, const T&)) {
  SCOPED_TRACE(seed);
  const int me = members.rank();
  const int root = seed % members.size();
  std::vector<T> all, outgoing, incoming;
  std::string before, total;
  for (int rank = 0; rank < members.size(); ++rank) {
    all.push_back(make(text_of(seed, rank)));
    outgoing.push_back(make(text_of(seed, me, rank)));
    incoming.push_back(make(text_of(seed, rank, me)));
    if (rank == me) before = total;
    total += text_of(seed, rank);
  }
  const std::string text = text_of(seed, me);
  const T mine = make(text);
  const std::vector<T> none;

  EXPECT_TRUE(members.gather(mine, root) == (me == root ? all : none));
  EXPECT_TRUE(members.allgather(mine) == all);
  EXPECT_TRUE(members.scatter(me == root ? all : none, root) == mine);
  EXPECT_TRUE(members.all_to_all(outgoing) == incoming);
  EXPECT_TRUE(members.broadcast(mine, root) == make(text_of(seed, root)));
  EXPECT_TRUE(members.reduce(mine, join) == make(total));
  EXPECT_TRUE(members.inclusive_scan(mine, join) == make(before + text));
  EXPECT_TRUE(members.exclusive_scan(mine, make("first"), join) == make("first" + before));
}

void compare_with_model(const team& members, int first_seed) {
  for (int seed = first_seed; seed < first_seed + sized(6); ++seed) {
    compare_with_model<std::string>(
        members, seed, [](const std::string& text) { return text; },
        [](const std::string& a, const std::string& b) { return a + b; });
    compare_with_model<Keyed>(
        members, seed, [](const std::string& text) { return Keyed(Key(text.size()), text); },
        [](const Keyed& a, const Keyed& b) {
          return Keyed(Key(a.first.number + b.first.number), a.second + b.second);
        });
  }
}

TEST(Collectives, MatchTheModelOnTheWorldAndTheNode) {
  compare_with_model(team::world(), 0);
  compare_with_model(team::node(), 10);
}

TEST(Collectives, MatchTheModelOnReversedSubteamsAndTeamsOfOne) {
  compare_with_model(team::world().split(0, -my_pe()), 20);
  compare_with_model(team::world().split(my_pe() == 1 ? 1 : 0, -my_pe()), 30);
  compare_with_model(detail::share(team::world().split(my_pe() % 2, -my_pe())), 40);
}

TEST(Collectives, TakePlainValuesAndBits) {
  const team world = team::world();
  const auto size = static_cast<size_t>(n_pes());
  EXPECT_EQ(world.inclusive_scan(my_pe() + 1), (my_pe() + 1) * (my_pe() + 2) / 2);
  EXPECT_EQ(world.exclusive_scan(2), 2 * my_pe());
  EXPECT_EQ(world.allgather(std::monostate()).size(), size);

  std::vector<bool> only_me(size);
  only_me[static_cast<size_t>(my_pe())] = true;
  EXPECT_TRUE(world.all_to_all(only_me) == only_me);
  EXPECT_EQ(world.scatter(only_me, 0), my_pe() == 0);
  EXPECT_TRUE(world.allgather(only_me)[static_cast<size_t>(my_pe())] == only_me);
}

TEST(Collectives, TurnViewsIntoContainers) {
  const team world = team::world();
  const auto size = static_cast<size_t>(n_pes());
  EXPECT_EQ(world.allgather("ab"), Texts(size, "ab"));
  EXPECT_EQ(world.broadcast("ab", 0), "ab");
  EXPECT_EQ(world.reduce(std::string_view("a")), std::string(size, 'a'));
  EXPECT_EQ(world.exclusive_scan("a", "a"), world.inclusive_scan("a"));
  EXPECT_EQ(world.all_to_all(std::vector(size, std::string_view("ab"))), Texts(size, "ab"));
  const std::array numbers{my_pe(), 7};
  EXPECT_TRUE(world.all_to_all(std::vector(size, std::span(numbers))).back() ==
              (std::vector{n_pes() - 1, 7}));
}

struct OnlyMoved {
  void serialize(auto& archive) { archive(*number); }
  std::unique_ptr<int> number = std::make_unique<int>(1);
};

TEST(Collectives, TakeValuesThatCannotBeCopied) {
  const auto add = [](OnlyMoved a, const OnlyMoved& b) {
    return *a.number += *b.number, std::move(a);
  };
  EXPECT_EQ(*team::world().reduce(OnlyMoved(), add).number, n_pes());
}

TEST(Collectives, CarryValuesOfManyMebibytes) {
  const team world = team::world();
  const auto block_of = [](int from, int to) {
    std::string block(sized(size_t{3} << 20) + static_cast<size_t>(to), static_cast<char>(from));
    block.back() = static_cast<char>(to);
    return block;
  };
  Texts outgoing, incoming;
  for (int pe = 0; pe < n_pes(); ++pe) {
    outgoing.push_back(block_of(my_pe(), pe));
    incoming.push_back(block_of(pe, my_pe()));
  }
  EXPECT_TRUE(world.all_to_all(outgoing) == incoming);
  EXPECT_TRUE(world.scatter(outgoing, 0) == incoming[0]);
  EXPECT_TRUE(world.gather(outgoing[0], 0) == (my_pe() == 0 ? incoming : Texts()));
}

TEST(Threads, RunCollectivesOnDifferentTeamsAtOnce) {
  const std::array teams{team::world(), team::node(), team::world().split(0),
                         team::world().split(0), team::world().split(0, -my_pe())};
  run_threads(teams.size(), [&](int thread) {
    compare_with_model(teams[static_cast<size_t>(thread)], 100 + 10 * thread);
  });
}

}  // namespace
}  // namespace pgas::test
