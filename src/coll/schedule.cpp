#include "coll/schedule.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "coll/power_of_two_fold.hpp"
#include "core/bytes.hpp"

namespace pgas::coll {
namespace {

using Part = Step::Part;
using Use = Step::Use;

// From here on a broadcast's time goes to bytes, not steps.
constexpr size_t kWorthScattering = 256 * kKiB;

int pe_at(Level level, int64_t distance) { return level.members.pe(level.rank_at(distance)); }

// Both ends know a part's size, so an empty one needs no message.
Part part_between(int pe, size_t start, size_t end) {
  return start == end ? Part{} : Part{pe, start, end - start};
}

// In a binomial tree the descendants of `place` are the places that follow it, up to this far.
int subtree_of(int place, int size) {
  return place != 0 ? place & -place : static_cast<int>(std::bit_ceil(static_cast<unsigned>(size)));
}

// `part` gives what goes to the subtree of `count` places from `first`. The root has place 0.
template <class PartOf>
void plan_binomial_descent(Schedule& steps, Level level, int root, PartOf part) {
  const int place = level.rank_at(-root);
  const int subtree = subtree_of(place, level.size());
  if (place != 0) {
    steps.push_back(
        {.received = part(pe_at(level, -subtree), place, std::min(subtree, level.size() - place))});
  }
  for (int distance = subtree / 2; distance > 0; distance /= 2) {
    const int child = place + distance;
    if (child >= level.size()) continue;
    steps.push_back(
        {.sent = part(pe_at(level, distance), child, std::min(distance, level.size() - child))});
  }
}

// Before each round a place has the parts of `distance` places, which end with its own. Those may
// wrap around the buffer's end, and then take two messages.
void plan_bruck(Schedule& steps, Level level, int root, bool root_has_all, const Offsets& offsets) {
  const int size = level.size();
  const int place = level.rank_at(-root);
  const auto parts = [&](int pe, int last, int count) -> std::array<Part, 2> {
    const int first = (last - count + 1 + 2 * size) % size;
    return {part_between(pe, offsets(first), offsets(std::min(first + count, size))),
            part_between(pe, offsets(0), offsets(std::max(first + count - size, 0)))};
  };
  for (int distance = 1; distance < size; distance *= 2) {
    const int count = std::min(distance, size - distance);
    auto sent = parts(pe_at(level, distance), place, count);
    auto received = parts(pe_at(level, -distance), place - distance, count);
    if (root_has_all && place + distance == size) sent = {};
    if (root_has_all && place == 0) received = {};
    steps.push_back({sent[0], received[0]});
    if (sent[1].bytes + received[1].bytes != 0) {
      steps.push_back({.sent = sent[1], .received = received[1], .overlaps = true});
    }
  }
}

struct Allreduce {
  Schedule& steps;
  const Members& members;
  const PowerOfTwoFold& fold;
  size_t element_bytes;

  int partner(int distance) const { return members.pe(fold.partner(distance)); }

  void exchange(int distance, Part sent, Part received) const {
    steps.push_back(
        {sent, received, fold.is_upper(distance) ? Use::kLeftOperand : Use::kRightOperand});
  }

  void double_up(size_t bytes) const {
    for (int distance = 1; distance < fold.count; distance *= 2) {
      const Part all{partner(distance), 0, bytes};
      exchange(distance, all, all);
    }
  }

  // On the way in this is a reduce-scatter, and on the way out an allgather.
  void halve(int distance, size_t offset, size_t bytes) const {
    if (distance == fold.count) return;
    const size_t half = round_down(bytes / 2, element_bytes);
    Part kept{partner(distance), offset, half};
    Part given{partner(distance), offset + half, bytes - half};
    if (fold.is_upper(distance)) std::swap(kept, given);
    exchange(distance, given, kept);
    halve(2 * distance, kept.offset, kept.bytes);
    steps.push_back({kept, given});
  }
};

}  // namespace

void plan_barrier(Schedule& steps, Level level) {
  for (int64_t distance = 1; distance < level.size(); distance *= 2) {
    steps.push_back({{pe_at(level, distance)}, {pe_at(level, -distance)}});
  }
}

void plan_broadcast(Schedule& steps, Level level, int root, size_t bytes) {
  if (bytes < kWorthScattering || level.size() <= 2) {
    return plan_binomial_descent(steps, level, root, [&](int pe, int, int) {
      return Part{pe, 0, bytes};
    });
  }
  const size_t share = round_up(bytes / static_cast<size_t>(level.size()) + 1, kCacheLine);
  const Offsets shares = [=](int place) {
    return std::min(bytes, share * static_cast<size_t>(place));
  };
  plan_binomial_descent(steps, level, root, [&](int pe, int first, int count) {
    return part_between(pe, shares(first), shares(first + count));
  });
  plan_bruck(steps, level, root, /*root_has_all=*/true, shares);
}

void plan_reduce(Schedule& steps, Level level, size_t bytes) {
  const int subtree = subtree_of(level.rank, level.size());
  for (int distance = 1; distance < subtree && level.rank + distance < level.size();
       distance *= 2) {
    steps.push_back({.received = {pe_at(level, distance), 0, bytes}, .use = Use::kRightOperand});
  }
  if (level.rank != 0) steps.push_back({.sent = {pe_at(level, -subtree), 0, bytes}});
}

void plan_allreduce(Schedule& steps, Level level, size_t count, size_t element_bytes) {
  const size_t bytes = count * element_bytes;
  const PowerOfTwoFold fold(level.rank, level.size());
  const Part mate = fold.paired() ? Part{level.members.pe(fold.mate()), 0, bytes} : Part{};
  if (fold.sits_out()) {
    steps.push_back({.sent = mate});
    steps.push_back({.received = mate});
    return;
  }
  if (fold.paired()) steps.push_back({.received = mate, .use = Use::kRightOperand});
  const Allreduce allreduce{steps, level.members, fold, element_bytes};
  if (bytes >= kWorthHalving && count >= static_cast<size_t>(fold.count)) {
    allreduce.halve(1, 0, bytes);
  } else {
    allreduce.double_up(bytes);
  }
  if (fold.paired()) steps.push_back({.sent = mate});
}

void plan_scan(Schedule& steps, Level level, size_t bytes, bool with_exclusive_prefix) {
  for (int64_t distance = 1; distance < level.size(); distance *= 2) {
    Step step{.use = Use::kLeftOperand};
    if (with_exclusive_prefix) step.use = distance == 1 ? Use::kFirstPrefix : Use::kPrefix;
    if (level.rank + distance < level.size()) step.sent = {pe_at(level, distance), 0, bytes};
    if (level.rank >= distance) step.received = {pe_at(level, -distance), 0, bytes};
    steps.push_back(step);
  }
}

void plan_allgather(Schedule& steps, Level level, const Offsets& offsets) {
  plan_bruck(steps, level, 0, /*root_has_all=*/false, offsets);
}

void plan_all_to_all(Schedule& steps, Level level, const Offsets& sent, const Offsets& received) {
  for (int distance = 1; distance < level.size(); ++distance) {
    const int to = level.rank_at(distance);
    const int from = level.rank_at(-distance);
    steps.push_back(
        {.sent = part_between(level.members.pe(to), sent(to), sent(to + 1)),
         .received = part_between(level.members.pe(from), received(from), received(from + 1)),
         .overlaps = true});
  }
}

}  // namespace pgas::coll
