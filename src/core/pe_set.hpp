#pragma once

#include <cstdint>
#include <optional>

namespace pgas {

// The PEs start, start + stride, and so on. A member's place in that order is its rank.
struct PeSet {
  int start = 0;
  int stride = 1;  // Never zero.
  int size = 0;

  bool operator==(const PeSet&) const = default;

  int pe(int rank) const noexcept { return start + rank * stride; }
  bool has_rank(int rank) const noexcept {
    return static_cast<unsigned>(rank) < static_cast<unsigned>(size);
  }

  // -1 for a PE that is not a member.
  int rank_of(int member) const noexcept {
    const int distance = member - start;
    if (stride == 1) return has_rank(distance) ? distance : -1;  // Spares a division.
    return distance % stride == 0 && has_rank(distance / stride) ? distance / stride : -1;
  }

  // The members with ranks first, first + step, and so on. Empty unless they all exist and differ.
  std::optional<PeSet> subset(int first, int64_t step, int count) const noexcept {
    if (count < 1 || !has_rank(first)) return std::nullopt;
    if (count == 1) return PeSet{pe(first), 1, 1};
    const int64_t last = first + step * (count - 1);
    if (step == 0 || last < 0 || last >= size) return std::nullopt;
    return PeSet{pe(first), stride * static_cast<int>(step), count};
  }

  // With the members in rows of `width`, from 1 to `size`: the row or the column that holds `rank`.
  PeSet row(int rank, int width) const noexcept {
    const int first = rank - rank % width;
    return {pe(first), stride, size - first < width ? size - first : width};
  }
  PeSet column(int rank, int width) const noexcept {
    const int first = rank % width;
    const int count = (size - first - 1) / width + 1;
    return {pe(first), count == 1 ? 1 : stride * width, count};
  }
};

}  // namespace pgas
