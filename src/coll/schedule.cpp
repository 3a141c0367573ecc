#include "coll/schedule.hpp"

#include <bit>
#include <cstdint>

#include "core/bytes.hpp"

namespace pgas::coll {
namespace {

using Use = Step::Use;

// Halving takes twice the steps, and saves bytes.
constexpr size_t kWorthHalving = 16 * kKiB;

// A reduction has a power of two of players. Of the first `pairs` pairs of ranks, the even one
// plays for both.
struct Reduction {
  Schedule& steps;
  int players;
  int pairs;
  int player;
  size_t element_bytes;

  int partner(int distance) const {
    const int other = player ^ distance;
    return other < pairs ? 2 * other : other + pairs;
  }
  bool is_upper(int distance) const { return (player & distance) != 0; }

  void trade(int distance, Step::Part sent, Step::Part received) const {
    steps.push_back({sent, received, is_upper(distance) ? Use::kLeftOperand : Use::kRightOperand});
  }

  void double_up(size_t bytes) const {
    for (int distance = 1; distance < players; distance *= 2) {
      const Step::Part all{partner(distance), 0, bytes};
      trade(distance, all, all);
    }
  }

  void halve(int distance, size_t offset, size_t bytes) const {
    if (distance == players) return;
    const size_t half = round_down(bytes / 2, element_bytes);
    Step::Part kept{partner(distance), offset, half};
    Step::Part given{partner(distance), offset + half, bytes - half};
    if (is_upper(distance)) std::swap(kept, given);
    trade(distance, given, kept);
    halve(2 * distance, kept.offset, kept.bytes);
    steps.push_back({kept, given});
  }
};

}  // namespace

void plan_barrier(Schedule& steps, int rank, int size) {
  for (int distance = 1; distance < size; distance *= 2) {
    steps.push_back({{(rank + distance) % size}, {(rank - distance + size) % size}});
  }
}

void plan_broadcast(Schedule& steps, int rank, int size, int root, size_t bytes) {
  const int place = (rank - root + size) % size;
  const auto all_at = [&](int other) { return Step::Part{(other + root) % size, 0, bytes}; };
  const int subtree =
      place != 0 ? place & -place : static_cast<int>(std::bit_ceil(static_cast<unsigned>(size)));
  if (place != 0) steps.push_back({.received = all_at(place - subtree)});
  for (int distance = subtree / 2; distance > 0; distance /= 2) {
    if (place + distance < size) steps.push_back({.sent = all_at(place + distance)});
  }
}

void plan_reduction(Schedule& steps, int rank, int size, size_t count, size_t element_bytes) {
  const size_t bytes = count * element_bytes;
  const auto players = static_cast<int>(std::bit_floor(static_cast<unsigned>(size)));
  const int pairs = size - players;
  const bool paired = rank < 2 * pairs;
  const Step::Part mate{rank ^ 1, 0, bytes};
  if (paired && rank % 2 == 1) {
    steps.push_back({.sent = mate});
    steps.push_back({.received = mate});
    return;
  }
  if (paired) steps.push_back({.received = mate, .use = Use::kRightOperand});
  const Reduction reduction{steps, players, pairs, paired ? rank / 2 : rank - pairs, element_bytes};
  if (bytes >= kWorthHalving && count >= static_cast<size_t>(players)) {
    reduction.halve(1, 0, bytes);
  } else {
    reduction.double_up(bytes);
  }
  if (paired) steps.push_back({.sent = mate});
}

}  // namespace pgas::coll
