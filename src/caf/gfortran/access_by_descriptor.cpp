// gfortran 12 to 14: coindexed objects whose types have no allocatable or pointer components. The
// compiler describes the object on this image, and gives its offset in the coarray.
#include "caf/gfortran/token.hpp"

namespace pgas::caf::gfortran {
namespace {

// If an object has a vector subscript, its descriptor is that of the whole array, and there is one
// of these for each dimension.
struct Subscript {
  struct Vector {
    const void* values;
    int kind;
  };

  size_t vector_size;  // 0 for a triplet.
  union {
    Vector vector;
    Triplet triplet;
  };
};

struct Coindexed {
  const Token* token;
  size_t offset;
  Selector selector;
  const Descriptor* descriptor;
  const Subscript* subscripts;
  int kind;
};

Section subscripted(const Section& whole, const Coindexed& object) {
  Section section(whole.origin, whole.type);
  const std::span subscripts(object.subscripts, whole.axes().size());
  // An empty vector looks like a triplet, with no meaningful values.
  if (std::ranges::none_of(subscripts, &Subscript::vector_size)) {
    section.add_axis(0, 0);
    return section;
  }
  for (size_t i = 0; i < subscripts.size(); ++i) {
    const Subscript& subscript = subscripts[i];
    const ptrdiff_t stride = whole.axes()[i].stride;
    ptrdiff_t skipped = -object.descriptor->all_dimensions[i].lower;
    if (subscript.vector_size > PTRDIFF_MAX) {
      throw Error(
          "gfortran cannot pass a vector subscript that has a stride: copy the vector first");
    }
    if (subscript.vector_size != 0) {
      section.add_axis(subscript.vector_size, stride, subscript.vector.values,
                       subscript.vector.kind);
    } else {
      const auto [first, last, step] = subscript.triplet;
      section.add_axis(triplet_count(first, last, step), step * stride);
      skipped += first;
    }
    section.origin = section.origin + skipped * stride;
  }
  return section;
}

Section resolve(const Coindexed& object, bool has_stat = false) {
  const Token& token = *object.token;
  const Descriptor& descriptor = *object.descriptor;
  const Address start = token.address_on(select_pe(token, object.selector, has_stat));
  // For a complex scalar the compiler gives the offset of a temporary copy.
  const bool is_whole = descriptor.rank == 0 && descriptor.type == BasicType::kComplex &&
                        descriptor.element_bytes == token.coarray.bytes();
  Section section = section_of(descriptor, object.kind,
                               start + static_cast<ptrdiff_t>(is_whole ? 0 : object.offset));
  if (object.subscripts != nullptr) section = subscripted(section, object);
  // For a substring it gives the length of the whole string.
  if (token.type == BasicType::kCharacter && descriptor.element_bytes == token.element_bytes &&
      token.element_bytes != 0) {
    section.type.bytes -= object.offset % token.element_bytes;
  }
  if (section.bytes() != 0) token.require_within(start, section.range());
  return section;
}

// The address of a scalar that needs no conversion, and no message if it is wrong. Otherwise its
// pointer is null.
[[gnu::always_inline]] inline Address plain_scalar(const Token& token, size_t offset,
                                                   int image_index, const Descriptor& far,
                                                   int far_kind, const Descriptor& near,
                                                   int near_kind) noexcept {
  const Team& team = image().team();
  if ((far.rank | near.rank) != 0 || far.type != near.type || far_kind != near_kind ||
      far.element_bytes != near.element_bytes || far.type == BasicType::kCharacter ||
      !team.has_image(image_index) || !token.coarray.is_aligned() ||
      !token.coarray.has(offset, far.element_bytes)) {
    return {};
  }
  return image().heaps.address(token.coarray.own_location() + offset, team.pe_of(image_index));
}

[[gnu::noinline]] void get(const Coindexed& source, const Descriptor& dest, int dest_kind,
                           int* stat, const void* caller) noexcept {
  const auto body = [&] {
    const Section to = section_of(dest, dest_kind);
    if (to.size() != 0) image().transfers.assign(to, resolve(source, stat != nullptr));
  };
  execute(kReference, {stat}, body, caller);
}

[[gnu::noinline]] void send(const Coindexed& dest, const Descriptor& source, int source_kind,
                            int* stat, const void* caller) noexcept {
  const auto body = [&] {
    const Section from = section_of(source, source_kind);
    if (from.size() != 0) image().transfers.assign(resolve(dest, stat != nullptr), from);
  };
  execute(kAssignment, {stat}, body, caller);
}

}  // namespace

PGAS_CAF_ENTRY(void, get)
(const Token* token, size_t offset, int image_index, const Descriptor* source,
 const Subscript* subscripts, const Descriptor* dest, int source_kind, int dest_kind,
 bool /*may_overlap*/, int* stat) {
  const Address far =
      plain_scalar(*token, offset, image_index, *source, source_kind, *dest, dest_kind);
  if (far.pointer != nullptr && far.is_mapped() && stat == nullptr) [[likely]] {
    return copy_scalar(dest->data, far.pointer, source->element_bytes);
  }
  get({token, offset, {image_index}, source, subscripts, source_kind}, *dest, dest_kind, stat,
      __builtin_return_address(0));
}

PGAS_CAF_ENTRY(void, send)
(const Token* token, size_t offset, int image_index, const Descriptor* dest,
 const Subscript* subscripts, const Descriptor* source, int dest_kind, int source_kind,
 bool /*may_overlap*/, int* stat, Team* const* team) {
  const Address far =
      plain_scalar(*token, offset, image_index, *dest, dest_kind, *source, source_kind);
  if (far.pointer != nullptr && stat == nullptr && team == nullptr) [[likely]] {
    if (far.is_mapped()) return copy_scalar(far.pointer, source->data, dest->element_bytes);
    return execute(kAssignment, {}, [far, source] {
      image().transfers.put(far, source->data, source->element_bytes);
    });
  }
  send({token, offset, {image_index, team}, dest, subscripts, dest_kind}, *source, source_kind,
       stat, __builtin_return_address(0));
}

PGAS_CAF_ENTRY(void, sendget)
(const Token* dest_token, size_t dest_offset, int dest_image, const Descriptor* dest,
 const Subscript* dest_subscripts, const Token* source_token, size_t source_offset,
 int source_image, const Descriptor* source, const Subscript* source_subscripts, int dest_kind,
 int source_kind, bool /*may_overlap*/, int* stat) {
  execute(kAssignment, {stat}, [&] {
    image().transfers.assign(
        resolve({dest_token, dest_offset, {dest_image}, dest, dest_subscripts, dest_kind}),
        resolve(
            {source_token, source_offset, {source_image}, source, source_subscripts, source_kind}));
  });
}

}  // namespace pgas::caf::gfortran
