#include "coll/schedule.hpp"

#include <bit>
#include <cstdint>

#include "coll/power_of_two_fold.hpp"
#include "core/bytes.hpp"

namespace pgas::coll {
namespace {

using Use = Step::Use;

// Halving takes twice the steps, and saves bytes.
constexpr size_t kWorthHalving = 16 * kKiB;

struct Reduction {
  Schedule& steps;
  const PowerOfTwoFold& players;
  size_t element_bytes;

  void trade(int distance, Step::Part sent, Step::Part received) const {
    steps.push_back(
        {sent, received, players.is_upper(distance) ? Use::kLeftOperand : Use::kRightOperand});
  }

  void double_up(size_t bytes) const {
    for (int distance = 1; distance < players.count; distance *= 2) {
      const Step::Part all{players.partner(distance), 0, bytes};
      trade(distance, all, all);
    }
  }

  void halve(int distance, size_t offset, size_t bytes) const {
    if (distance == players.count) return;
    const size_t half = round_down(bytes / 2, element_bytes);
    Step::Part kept{players.partner(distance), offset, half};
    Step::Part given{players.partner(distance), offset + half, bytes - half};
    if (players.is_upper(distance)) std::swap(kept, given);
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
  const PowerOfTwoFold players(rank, size);
  const Step::Part mate{players.mate(), 0, bytes};
  if (players.sits_out()) {
    steps.push_back({.sent = mate});
    steps.push_back({.received = mate});
    return;
  }
  if (players.paired()) steps.push_back({.received = mate, .use = Use::kRightOperand});
  const Reduction reduction{steps, players, element_bytes};
  if (bytes >= kWorthHalving && count >= static_cast<size_t>(players.count)) {
    reduction.halve(1, 0, bytes);
  } else {
    reduction.double_up(bytes);
  }
  if (players.paired()) steps.push_back({.sent = mate});
}

}  // namespace pgas::coll
