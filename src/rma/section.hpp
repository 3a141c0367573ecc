#pragma once

#include <array>
#include <cstddef>

#include "core/strided.hpp"

namespace pgas {

// The shape of a copy in any number of dimensions, reduced to few and long blocks. Offsets count
// bytes from the lowest that each side touches.
class Section {
 public:
  static constexpr size_t kMostDimensions = 32;

  struct Dimension {
    size_t count;
    ptrdiff_t dest_stride;
    ptrdiff_t source_stride;
  };

  // The bytes that one side spans, and how many of them lie before its first element.
  struct Reach {
    size_t bytes;
    size_t before = 0;
  };

  // No count and no size is zero. Throws if a side could not fit in memory.
  Section(size_t element_bytes, const Dimension* dimensions, size_t count);

  // One dimension, whose extents the caller has checked.
  Section(const Strides& row) noexcept
      : block_bytes_(row.block_bytes), dest_{}, source_{}, rank_(1) {
    dimensions_[0] = {row.blocks, static_cast<ptrdiff_t>(row.dest_step),
                      static_cast<ptrdiff_t>(row.source_step)};
  }

  const Reach& dest() const noexcept { return dest_; }
  const Reach& source() const noexcept { return source_; }
  size_t block_bytes() const noexcept { return block_bytes_; }
  size_t total_bytes() const noexcept {
    size_t total = block_bytes_;
    for (size_t i = 0; i < rank_; ++i) total *= dimensions_[i].count;
    return total;
  }
  bool is_one_block() const noexcept { return rank_ == 0; }

  void copy(std::byte* dest, const std::byte* source) const noexcept;

  // The innermost dimension, or else the one block.
  Strides row() const noexcept {
    if (is_one_block()) return {block_bytes_, 1, 0, 0};
    return {block_bytes_, dimensions_[0].count, static_cast<size_t>(dimensions_[0].dest_stride),
            static_cast<size_t>(dimensions_[0].source_stride)};
  }

  // Both call visit(dest_offset, source_offset).
  template <class Visit>
  void for_each_row(Visit visit) const {
    walk(rank_, is_one_block() ? 0 : 1, 0, first_source_, visit);
  }
  template <class Visit>
  void for_each_block(Visit visit) const {
    walk(rank_, 0, 0, first_source_, visit);
  }

 private:
  void join_dimensions() noexcept;

  // Runs through all dimensions below `rank` but the first `skipped`.
  template <class Visit>
  void walk(size_t rank, size_t skipped, size_t dest, size_t source, Visit& visit) const {
    if (rank == skipped) return visit(dest, source);
    const Dimension& outer = dimensions_[rank - 1];
    for (size_t index = 0; index < outer.count; ++index) {
      walk(rank - 1, skipped, dest, source, visit);
      dest += static_cast<size_t>(outer.dest_stride);
      source += static_cast<size_t>(outer.source_stride);
    }
  }

  size_t block_bytes_;
  Reach dest_;
  Reach source_;
  size_t first_source_ = 0;  // The source offset of the destination's lowest block.
  size_t rank_ = 0;
  std::array<Dimension, kMostDimensions> dimensions_;  // Sorted by dest_stride, which is positive.
};

}  // namespace pgas
