// gfortran 12 to 14: coindexed objects that are given by a chain of steps.
#include <utility>

#include "caf/gfortran/component_memory.hpp"
#include "caf/gfortran/reference_chain.hpp"

namespace pgas::caf::gfortran {
namespace {

const Section& allocated(const Referent& referent, int image_index) {
  if (!referent.section) {
    throw Error("a component is not allocated or not associated on image {}", image_index);
  }
  return *referent.section;
}

bool has_shape(const Descriptor& array, const Section& section) noexcept {
  return std::ranges::equal(array.dimensions(), section.axes(), {}, &Descriptor::Dimension::extent,
                            &Axis::count);
}

// Gives `variable` the memory `fresh`, and the value of `source`, which may be in its old memory.
void assign_anew(Descriptor& variable, void* fresh, Type type, const Section& source) {
  image().transfers.assign(source.packed(fresh, type), source);
  image().components.release(std::exchange(variable.data, fresh));
  if (source.is_scalar()) return;
  variable.element_bytes = type.bytes;
  variable.lay_out(source.axes());
}

// The variable need not be coindexed, and then it is allocated as any other would be.
void assign_by_reference(const Referent& dest, int image_index, BasicType type, int kind,
                         const Section& source) {
  if (const auto& own = dest.allocatable; own && own->rank == source.axes().size()) {
    auto& variable = *reinterpret_cast<Descriptor*>(own->variable);
    if (variable.data == nullptr || (own->rank != 0 && !has_shape(variable, source))) {
      const Type element = type_of(type, kind, own->element_bytes);
      if (own->rank != 0) variable.rank = static_cast<int8_t>(own->rank);
      void* fresh = allocate_component(source.size() * element.bytes, own->token,
                                       own->rank != 0 ? &variable : nullptr);
      assign_anew(variable, fresh, element, source);
      if (own->rank == 0) return;
      variable.type = type;
      variable.version = variable.attribute = 0;
      return;
    }
  }
  image().transfers.assign(allocated(dest, image_index), source);
}

}  // namespace

PGAS_CAF_ENTRY(void, get_by_ref)
(const Token* token, int image_index, Descriptor* dest, const Step* chain, int dest_kind,
 int source_kind, bool /*may_overlap*/, bool may_reallocate, int* stat, int source_type) {
  execute(kReference, {stat}, [&] {
    const int pe = select_pe(*token, {image_index}, stat != nullptr);
    const Referent referent =
        follow(*token, pe, chain, static_cast<BasicType>(source_type), source_kind);
    const Section& source = allocated(referent, image_index);
    const bool takes_shape =
        dest->rank != 0 && !source.is_scalar() &&
        (dest->data == nullptr || (may_reallocate && !has_shape(*dest, source)));
    if (!takes_shape) return image().transfers.assign(section_of(*dest, dest_kind), source);
    const Type type = type_of(dest->type, dest_kind, dest->element_bytes);
    void* fresh = std::malloc(std::max<size_t>(source.size() * type.bytes, 1));
    if (fresh == nullptr) throw std::bad_alloc();
    assign_anew(*dest, fresh, type, source);
  });
}

PGAS_CAF_ENTRY(void, send_by_ref)
(const Token* token, int image_index, const Descriptor* source, const Step* chain, int dest_kind,
 int source_kind, bool /*may_overlap*/, bool /*may_reallocate*/, int* stat, int dest_type) {
  execute(kAssignment, {stat}, [&] {
    const auto type = static_cast<BasicType>(dest_type);
    const int pe = select_pe(*token, {image_index}, stat != nullptr);
    assign_by_reference(follow(*token, pe, chain, type, dest_kind), image_index, type, dest_kind,
                        section_of(*source, source_kind));
  });
}

PGAS_CAF_ENTRY(void, sendget_by_ref)
(const Token* dest_token, int dest_image, const Step* dest_chain, const Token* source_token,
 int source_image, const Step* source_chain, int dest_kind, int source_kind, bool /*may_overlap*/,
 int* stat, int* /*the_same_stat*/, int dest_type, int source_type) {
  execute(kAssignment, {stat}, [&] {
    const auto type = static_cast<BasicType>(dest_type);
    const int dest_pe = select_pe(*dest_token, {dest_image}, stat != nullptr);
    const Referent source = follow(*source_token, select_pe(*source_token, {source_image}),
                                   source_chain, static_cast<BasicType>(source_type), source_kind);
    assign_by_reference(follow(*dest_token, dest_pe, dest_chain, type, dest_kind), dest_image, type,
                        dest_kind, allocated(source, source_image));
  });
}

PGAS_CAF_ENTRY(int, is_present)(const Token* token, int image_index, const Step* chain) {
  return execute("ALLOCATED", {}, [&] {
    const int pe = select_pe(*token, {image_index});
    return follow(*token, pe, chain, BasicType::kDerived, 0).section ? 1 : 0;
  });
}

}  // namespace pgas::caf::gfortran
