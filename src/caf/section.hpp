// Array sections, in a form that no compiler's descriptors have shaped.
#pragma once

#include <array>
#include <cstring>
#include <span>

#include "caf/address.hpp"
#include "caf/pending_puts.hpp"

namespace pgas::caf {

inline constexpr int kMaxRank = 15;

struct Type {
  enum class Category : uint8_t {
    kInteger,
    kUnsigned,
    kLogical,
    kReal,
    kComplex,
    kCharacter,
    kDerived
  };

  bool operator==(const Type&) const = default;

  Category category;
  int kind;  // 0 for a derived type.
  size_t bytes;
};

// One dimension of a section. Element i lies subscript(i) strides from the section's origin.
struct Axis {
  ptrdiff_t subscript(size_t i) const noexcept;
  ptrdiff_t offset(size_t i) const noexcept { return subscript(i) * stride; }

  size_t count;
  ptrdiff_t stride;         // In bytes.
  const std::byte* vector;  // The integers of a vector subscript, or null for 0, 1, 2 and so on.
  int vector_kind;
};

// The number of subscripts in first:last:step. It throws if `step` is 0.
size_t triplet_count(ptrdiff_t first, ptrdiff_t last, ptrdiff_t step);

class Section {
 public:
  // A scalar, until axes are added. The first axis varies fastest.
  Section(Address start, Type element) noexcept : origin(start), type(element) {}
  void add_axis(size_t count, ptrdiff_t stride, const void* vector = nullptr,
                int vector_kind = 0) noexcept {
    axes_[rank_++] = {count, stride, static_cast<const std::byte*>(vector), vector_kind};
  }

  std::span<const Axis> axes() const noexcept { return {axes_.data(), rank_}; }
  std::span<Axis> axes() noexcept { return {axes_.data(), rank_}; }
  bool is_scalar() const noexcept { return rank_ == 0; }
  bool has_vector() const noexcept;
  bool is_contiguous() const noexcept;
  size_t size() const noexcept;
  size_t bytes() const noexcept { return size() * type.bytes; }

  // From the lowest byte of a section that has elements, to its highest.
  Range range() const noexcept;

  // A contiguous section of the same shape in `buffer`.
  Section packed(const void* buffer, Type element) const noexcept;

  // The same elements, without the axes that have only one.
  Section squeezed() const noexcept;

  Address origin;
  Type type;

 private:
  size_t rank_ = 0;
  std::array<Axis, kMaxRank> axes_;
};

// Copies between mapped sections of one type and one shape, which do not overlap.
void copy_mapped(const Section& dest, const Section& source) noexcept;

// As memmove(), but with no call for the sizes of the common scalars.
[[gnu::always_inline]] inline void copy_scalar(void* dest, const void* source,
                                               size_t bytes) noexcept {
  if (bytes == 8) {
    std::memmove(dest, source, 8);
  } else if (bytes == 4) {
    std::memmove(dest, source, 4);
  } else {
    std::memmove(dest, source, bytes);
  }
}

}  // namespace pgas::caf
