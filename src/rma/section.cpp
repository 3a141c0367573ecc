#include "rma/section.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

size_t magnitude(ptrdiff_t stride) {
  return stride < 0 ? 0 - static_cast<size_t>(stride) : static_cast<size_t>(stride);
}

// Returns the distance from the first index to the last.
size_t widen(Section::Reach& reach, size_t count, ptrdiff_t stride) {
  size_t distance = 0;
  if (__builtin_mul_overflow(count - 1, magnitude(stride), &distance) ||
      __builtin_add_overflow(reach.bytes, distance, &reach.bytes) || reach.bytes > PTRDIFF_MAX) {
    throw Error("{} elements with a stride of {} bytes do not fit in memory", count, stride);
  }
  if (stride < 0) reach.before += distance;
  return distance;
}

bool continues(ptrdiff_t stride, size_t inner_count, ptrdiff_t inner_stride) {
  return static_cast<size_t>(stride) == inner_count * static_cast<size_t>(inner_stride);
}

}  // namespace

Section::Section(size_t element_bytes, const Dimension* dimensions, size_t count)
    : block_bytes_(element_bytes), dest_{element_bytes}, source_{element_bytes} {
  for (Dimension dimension : std::span(dimensions, count)) {
    if (dimension.count == 1) continue;
    if (magnitude(dimension.dest_stride) < element_bytes) {
      throw Error("a dest_stride of {} makes elements of {} bytes overlap", dimension.dest_stride,
                  element_bytes);
    }
    widen(dest_, dimension.count, dimension.dest_stride);
    const size_t source_distance = widen(source_, dimension.count, dimension.source_stride);
    // Walking a dimension from its other end copies the same elements.
    if (dimension.dest_stride < 0) {
      dimension = {dimension.count, -dimension.dest_stride, -dimension.source_stride};
    }
    if (dimension.source_stride < 0) first_source_ += source_distance;
    dimensions_[rank_++] = dimension;
  }
  std::ranges::sort(std::span(dimensions_).first(rank_), {}, &Dimension::dest_stride);
  join_dimensions();
}

// Merges a dimension into the block or dimension inside it, if they are contiguous on both sides.
void Section::join_dimensions() noexcept {
  size_t kept = 0;
  for (const Dimension next : std::span(dimensions_).first(rank_)) {
    const Dimension inner = kept == 0 ? Dimension{block_bytes_, 1, 1} : dimensions_[kept - 1];
    if (continues(next.dest_stride, inner.count, inner.dest_stride) &&
        continues(next.source_stride, inner.count, inner.source_stride)) {
      (kept == 0 ? block_bytes_ : dimensions_[kept - 1].count) *= next.count;
    } else {
      dimensions_[kept++] = next;
    }
  }
  rank_ = kept;
}

void Section::copy(std::byte* dest, const std::byte* source) const noexcept {
  if (is_one_block()) return copy_once(dest, {source, block_bytes_});
  for_each_row([&, shape = row()](size_t to, size_t from) {
    copy_strided(dest + to, source + from, shape);
  });
}

}  // namespace pgas
