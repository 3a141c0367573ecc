// Which member of a team has which index of an array.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "error.hpp"

namespace pgas {
namespace detail {
class Layout;
}

/// Says how an array's indices are dealt out to the members of its team.
///
/// The indices are cut into blocks of equal length, which go to the members in turn, from rank 0.
/// @ingroup cxx
class distribution {
 public:
  /// Gives each member one block, whose length is the array's size over the team's, rounded up.
  static distribution block() noexcept { return distribution(0); }
  /// Gives index `i` to the member whose rank is `i` modulo the team's size.
  static distribution cyclic() noexcept { return distribution(1); }
  /// Deals out blocks of `length` indices. A length of 0 ends the job.
  static distribution block_cyclic(size_t length) noexcept {
    if (length == 0) detail::fail("pgas::distribution::block_cyclic", "the length of a block is 0");
    return distribution(length);
  }

 private:
  /// @cond
  friend detail::Layout;
  /// @endcond

  explicit distribution(size_t length) noexcept : length_(length) {}

  size_t length_;  // 0 for one block to each member.
};

namespace detail {

// Divides numbers below 2^63 with a multiplication (Barrett reduction).
class Divisor {
 public:
  struct Result {
    size_t quotient;
    size_t remainder;
  };

  explicit Divisor(size_t value) noexcept : value_(value), reciprocal_(SIZE_MAX / value) {}

  size_t value() const noexcept { return value_; }

  Result divide(size_t number) const noexcept {
    // With the 1 added, the estimate is too low only for huge numbers, so the branch is
    // predictable.
    size_t quotient = static_cast<size_t>(__uint128_t{number + 1} * reciprocal_ >> 64);
    size_t remainder = number - quotient * value_;
    if (remainder >= value_) [[unlikely]] {
      ++quotient;
      remainder -= value_;
    }
    return {quotient, remainder};
  }

  bool operator==(const Divisor&) const = default;

 private:
  size_t value_;
  size_t reciprocal_;
};

// A distribution of `size` indices over `ranks` members. Each member's *part* has its indices in
// ascending order, and an *offset* is a position in a part.
class Layout {
 public:
  struct Position {
    size_t rank;
    size_t offset;
  };

  Layout(size_t size, int ranks, distribution spread) noexcept
      : size_(size),
        ranks_(static_cast<size_t>(std::max(ranks, 1))),
        block_(block_length(size, ranks_.value(), spread)),
        is_cyclic_(block_.value() < block_length(size, ranks_.value(), distribution::block())) {}

  size_t size() const noexcept { return size_; }
  size_t ranks() const noexcept { return ranks_.value(); }
  size_t block() const noexcept { return block_.value(); }
  // Whether a member may have several blocks. Otherwise the parts follow each other in rank order.
  bool is_cyclic() const noexcept { return is_cyclic_; }

  Position locate(size_t index) const noexcept {
    const auto [number, within] = block_.divide(index);
    if (!is_cyclic_) return {number, within};
    const auto [round, rank] = ranks_.divide(number);
    return {rank, round * block() + within};
  }

  size_t index_at(Position position) const noexcept {
    const auto [round, within] = block_.divide(position.offset);
    return (round * ranks() + position.rank) * block() + within;
  }

  // How many of a member's indices are below `index`, which is at most the size.
  size_t count_below(size_t rank, size_t index) const noexcept {
    const size_t blocks = index / block();
    const size_t next = blocks % ranks();
    return blocks / ranks() * block() + (rank < next    ? block()
                                         : rank == next ? index % block()
                                                        : 0);
  }
  size_t part_size(size_t rank) const noexcept { return count_below(rank, size_); }

  // Indices that lie side by side in a part: `blocks` runs of `length`, one to each round of
  // blocks.
  struct Piece {
    Position start;
    size_t first;  // The lowest index.
    size_t length;
    size_t blocks;
  };

  // Cuts the indices from `first` to before `last` into at most three pieces for each owner.
  void for_each_piece(size_t first, size_t last, auto visit) const {
    if (first == last) return;
    const size_t first_block = first / block();
    const size_t owners = std::min((last - 1) / block() - first_block + 1, ranks());
    for (size_t owner = 0; owner < owners; ++owner) {
      const size_t rank = (first_block + owner) % ranks();
      const size_t end = count_below(rank, last);
      for (size_t offset = count_below(rank, first); offset < end;) {
        const size_t length = std::min(block() - offset % block(), end - offset);
        const size_t blocks = length == block() ? (end - offset) / length : 1;
        visit(Piece{{rank, offset}, index_at({rank, offset}), length, blocks});
        offset += length * blocks;
      }
    }
  }

  bool operator==(const Layout&) const = default;

 private:
  static size_t block_length(size_t size, size_t ranks, distribution spread) noexcept {
    if (size == 0) return 1;
    if (spread.length_ == 0 || ranks == 1) return (size - 1) / ranks + 1;
    return std::min(spread.length_, size);
  }

  size_t size_;
  Divisor ranks_;
  Divisor block_;
  bool is_cyclic_;
};

}  // namespace detail
}  // namespace pgas
