// The algorithms of collectives. Each works out one member's part as a list of steps, and does not
// communicate. An Executor carries the steps out.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "coll/members.hpp"

namespace pgas::coll {

// Sends one part of the member's buffer and receives another, both at once.
struct Step {
  static constexpr int kNobody = -1;

  struct Part {
    int pe = kNobody;
    size_t offset = 0;
    size_t bytes = 0;
  };

  // What becomes of the bytes received.
  enum class Use : uint8_t {
    kReplace,
    kLeftOperand,   // They come from lower ranks, and are combined with the buffer's.
    kRightOperand,  // They come from higher ranks.
    kFirstPrefix,   // As kLeftOperand, and they are also copied to the exclusive prefix.
    kPrefix,        // As kLeftOperand, and they are also combined with the exclusive prefix.
  };

  Part sent{};
  Part received{};
  Use use = Use::kReplace;
  bool overlaps = false;  // It may start before the step before it has ended.
};

using Schedule = std::vector<Step>;

// The PEs that an algorithm runs among: a node's, the nodes' leaders, or all of a group's.
struct Level {
  const Members& members;
  int rank;

  int size() const noexcept { return members.size(); }
  // The rank at `distance` from this one, around a ring.
  int rank_at(int64_t distance) const noexcept {
    return static_cast<int>((rank + distance + size()) % size());
  }
};

// Where each rank's part of a buffer starts. For size() it gives the end.
using Offsets = std::function<size_t(int rank)>;

// All of these append to `steps`. All but the last take a number that grows with the logarithm of
// the level's size. Only results of adjoining ranks are combined, so no operator need commute.

// Dissemination (Hensgen, Finkel and Manber).
void plan_barrier(Schedule& steps, Level level);

// A binomial tree. Much data is scattered down it and then gathered (van de Geijn), so that nobody
// sends it more than twice. The root's buffer is only read.
void plan_broadcast(Schedule& steps, Level level, int root, size_t bytes);

// Up a binomial tree, to rank 0.
void plan_reduce(Schedule& steps, Level level, size_t bytes);

// Recursive doubling, or for much data recursive halving and then doubling (Rabenseifner). All
// ranks get the same bits.
void plan_allreduce(Schedule& steps, Level level, size_t count, size_t element_bytes);
// From this size on it halves, and so moves only twice the data however many ranks there are.
inline constexpr size_t kWorthHalving = 16384;

// Hillis and Steele. The buffer gets the inclusive scan.
void plan_scan(Schedule& steps, Level level, size_t bytes, bool with_exclusive_prefix);

// Bruck, in place. Each rank starts with its own part.
void plan_allgather(Schedule& steps, Level level, const Offsets& offsets);

// Pairwise exchange, in one step for each other rank.
void plan_all_to_all(Schedule& steps, Level level, const Offsets& sent, const Offsets& received);

}  // namespace pgas::coll
