#include "caf/gfortran/descriptor.hpp"

#include "caf/error.hpp"

namespace pgas::caf::gfortran {

size_t Descriptor::size() const noexcept {
  size_t count = 1;
  for (const Dimension& dimension : dimensions()) count *= dimension.extent();
  return count;
}

void Descriptor::lay_out(std::span<const Axis> axes, ptrdiff_t lower) noexcept {
  rank = static_cast<int8_t>(axes.size());
  span = static_cast<ptrdiff_t>(element_bytes);
  offset = 0;
  ptrdiff_t stride = 1;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto count = static_cast<ptrdiff_t>(axes[i].count);
    all_dimensions[i] = {stride, lower, lower + count - 1};
    offset -= lower * stride;
    stride *= count;
  }
}

Type type_of(BasicType type, int kind, size_t bytes) noexcept {
  using Category = Type::Category;
  switch (type) {
    case BasicType::kInteger:
      return {Category::kInteger, kind, bytes};
    case BasicType::kUnsigned:
      return {Category::kUnsigned, kind, bytes};
    case BasicType::kLogical:
      return {Category::kLogical, kind, bytes};
    case BasicType::kReal:
      return {Category::kReal, kind, bytes};
    case BasicType::kComplex:
      return {Category::kComplex, kind, bytes};
    case BasicType::kCharacter:
      return {Category::kCharacter, kind, bytes};
    default:
      return {Category::kDerived, 0, bytes};
  }
}

void reject_component_section() {
  throw Error(
      "gfortran does not say which part of each element a section such as a(:)%x means: copy the "
      "section to an array of its own, or use one element at a time");
}

Section section_of(const Descriptor& descriptor, int kind, Address origin) {
  const auto bytes = static_cast<ptrdiff_t>(descriptor.element_bytes);
  // For a(:)%x the compiler passes the address of a(1), whichever component x is.
  if (descriptor.rank != 0 && descriptor.span > bytes && bytes != 0) reject_component_section();
  return section_in_units(descriptor, kind, origin, bytes);
}

Section section_in_units(const Descriptor& descriptor, int kind, Address origin, ptrdiff_t unit) {
  Section section(origin, type_of(descriptor.type, kind, descriptor.element_bytes));
  for (const Descriptor::Dimension& dimension : descriptor.dimensions()) {
    section.add_axis(dimension.extent(), dimension.stride * unit);
  }
  return section;
}

}  // namespace pgas::caf::gfortran
