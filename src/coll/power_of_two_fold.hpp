#pragma once

#include <bit>

namespace pgas::coll {

// Recursive doubling needs a power of two. So the first few ranks pair up, and the odd one of each
// pair sits out. The `count` others take part, numbered from 0.
class PowerOfTwoFold {
 public:
  PowerOfTwoFold(int rank, int size) noexcept
      : count(static_cast<int>(std::bit_floor(static_cast<unsigned>(size)))),
        pairs_(size - count),
        rank_(rank) {}

  bool paired() const noexcept { return rank_ < 2 * pairs_; }
  bool sits_out() const noexcept { return paired() && rank_ % 2 == 1; }
  int mate() const noexcept { return rank_ ^ 1; }
  int own() const noexcept { return paired() ? rank_ / 2 : rank_ - pairs_; }

  // The rank of the participant whose number differs from ours in `bit`.
  int partner(int bit) const noexcept {
    const int other = own() ^ bit;
    return other < pairs_ ? 2 * other : other + pairs_;
  }
  bool is_upper(int bit) const noexcept { return (own() & bit) != 0; }

  const int count;

 private:
  int pairs_;
  int rank_;
};

}  // namespace pgas::coll
