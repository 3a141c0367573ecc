#include "caf/section.hpp"

#include <algorithm>

#include "caf/error.hpp"

namespace pgas::caf {
namespace {

template <class Integer>
ptrdiff_t element_of(const std::byte* vector, size_t i) noexcept {
  Integer value;
  std::memcpy(&value, vector + i * sizeof value, sizeof value);
  return static_cast<ptrdiff_t>(value);
}

// With a constant for `bytes`, each element is one load and one store.
[[gnu::always_inline]] inline void copy_each(std::byte* dest, const std::byte* source, Axis to,
                                             Axis from, size_t bytes) noexcept {
  if (to.vector != nullptr || from.vector != nullptr) {
    for (size_t i = 0; i < to.count; ++i) {
      std::memcpy(dest + to.offset(i), source + from.offset(i), bytes);
    }
    return;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < to.count; ++i, dest += to.stride, source += from.stride) {
    std::memcpy(dest, source, bytes);
  }
}

void copy_row(std::byte* dest, const std::byte* source, const Axis& to, const Axis& from,
              size_t bytes) noexcept {
  const auto adjoin = [&](const Axis& axis) {
    return axis.vector == nullptr && axis.stride == static_cast<ptrdiff_t>(bytes);
  };
  if (adjoin(to) && adjoin(from)) return void(std::memcpy(dest, source, to.count * bytes));
  switch (bytes) {
    case 4:
      return copy_each(dest, source, to, from, 4);
    case 8:
      return copy_each(dest, source, to, from, 8);
    case 16:
      return copy_each(dest, source, to, from, 16);
    default:
      return copy_each(dest, source, to, from, bytes);
  }
}

void copy_axes(std::byte* dest, const std::byte* source, std::span<const Axis> to,
               std::span<const Axis> from, size_t bytes) noexcept {
  if (to.empty()) return copy_scalar(dest, source, bytes);
  const size_t inner = to.size() - 1;
  if (inner == 0) return copy_row(dest, source, to[0], from[0], bytes);
  for (size_t i = 0; i < to[inner].count; ++i) {
    copy_axes(dest + to[inner].offset(i), source + from[inner].offset(i), to.first(inner),
              from.first(inner), bytes);
  }
}

}  // namespace

ptrdiff_t Axis::subscript(size_t i) const noexcept {
  switch (vector == nullptr ? 0 : vector_kind) {
    case 0:
      return static_cast<ptrdiff_t>(i);
    case 1:
      return element_of<int8_t>(vector, i);
    case 2:
      return element_of<int16_t>(vector, i);
    case 4:
      return element_of<int32_t>(vector, i);
    case 8:
      return element_of<int64_t>(vector, i);
    default:
      return element_of<__int128_t>(vector, i);
  }
}

size_t triplet_count(ptrdiff_t first, ptrdiff_t last, ptrdiff_t step) {
  if (step == 0) throw Error("the stride of a section is 0");
  return static_cast<size_t>(std::max<ptrdiff_t>((last - first + step) / step, 0));
}

bool Section::has_vector() const noexcept {
  return std::ranges::any_of(axes(), [](const Axis& axis) { return axis.vector != nullptr; });
}

bool Section::is_contiguous() const noexcept {
  size_t next = type.bytes;
  for (const Axis& axis : axes()) {
    if (axis.vector != nullptr) return false;
    if (axis.count > 1 && axis.stride != static_cast<ptrdiff_t>(next)) return false;
    next *= axis.count;
  }
  return true;
}

size_t Section::size() const noexcept {
  size_t count = 1;
  for (const Axis& axis : axes()) count *= axis.count;
  return count;
}

Range Section::range() const noexcept {
  Range range = Range::at(origin.pointer, type.bytes);
  for (const Axis& axis : axes()) {
    ptrdiff_t lowest = axis.offset(axis.count - 1);
    ptrdiff_t highest = lowest;
    for (size_t i = 0; i < (axis.vector != nullptr ? axis.count : 1); ++i) {
      lowest = std::min(lowest, axis.offset(i));
      highest = std::max(highest, axis.offset(i));
    }
    range.begin += static_cast<uintptr_t>(lowest);
    range.end += static_cast<uintptr_t>(highest);
  }
  return range;
}

Section Section::packed(const void* buffer, Type element) const noexcept {
  Section result(Address::local(buffer), element);
  size_t stride = element.bytes;
  for (const Axis& axis : axes()) {
    result.add_axis(axis.count, static_cast<ptrdiff_t>(stride));
    stride *= axis.count;
  }
  return result;
}

Section Section::squeezed() const noexcept {
  Section result(origin, type);
  for (const Axis& axis : axes()) {
    if (axis.count == 1) {
      result.origin = result.origin + axis.offset(0);
    } else {
      result.axes_[result.rank_++] = axis;
    }
  }
  return result;
}

void copy_mapped(const Section& dest, const Section& source) noexcept {
  copy_axes(dest.origin.pointer, source.origin.pointer, dest.axes(), source.axes(),
            dest.type.bytes);
}

}  // namespace pgas::caf
