// gfortran's array descriptor, which is the same from version 12 to 16.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "caf/section.hpp"

namespace pgas::caf::gfortran {

// The numbers by which gfortran names types.
enum class BasicType : int8_t {
  kInteger = 1,
  kLogical,
  kReal,
  kComplex,
  kDerived,
  kCharacter,
  kClass,
  kUnsigned = 14,
};

// One that the compiler made has only as many dimensions as its rank, so never copy it whole.
struct Descriptor {
  struct Dimension {
    size_t extent() const noexcept {
      return upper < lower ? 0 : static_cast<size_t>(upper - lower + 1);
    }

    ptrdiff_t stride;  // In spans.
    ptrdiff_t lower;
    ptrdiff_t upper;
  };

  static constexpr size_t bytes_for(size_t rank) noexcept {
    return offsetof(Descriptor, all_dimensions) + rank * sizeof(Dimension);
  }

  std::span<const Dimension> dimensions() const noexcept {
    return {all_dimensions.data(), static_cast<uint8_t>(rank)};
  }
  std::span<const std::byte> used_bytes() const noexcept {
    return {reinterpret_cast<const std::byte*>(this), bytes_for(dimensions().size())};
  }
  void copy_from(const Descriptor& other) noexcept {
    std::memcpy(this, &other, other.used_bytes().size());
  }

  size_t size() const noexcept;

  // Sets the bounds, from `lower` on, and the strides of a contiguous array with the shape of
  // `axes`.
  void lay_out(std::span<const Axis> axes, ptrdiff_t lower = 1) noexcept;

  void* data;
  ptrdiff_t offset;
  size_t element_bytes;
  int version;
  int8_t rank;
  BasicType type;
  int16_t attribute;
  ptrdiff_t span;  // The bytes of a unit of stride.
  std::array<Dimension, kMaxRank> all_dimensions;
};

// The subscripts first:last:step, as the compiler passes them.
struct Triplet {
  ptrdiff_t first;
  ptrdiff_t last;
  ptrdiff_t step;
};

Type type_of(BasicType type, int kind, size_t bytes) noexcept;

[[noreturn]] void reject_component_section();

// The elements of `descriptor`, as if its data were at `origin`, and its strides in `unit` bytes.
Section section_in_units(const Descriptor& descriptor, int kind, Address origin, ptrdiff_t unit);

// For either side of an assignment, whose strides must be in whole elements.
Section section_of(const Descriptor& descriptor, int kind, Address origin);
inline Section section_of(const Descriptor& descriptor, int kind) {
  return section_of(descriptor, kind, Address::local(descriptor.data));
}

}  // namespace pgas::caf::gfortran
