// gfortran 15 and 16: coindexed objects, which are reached through their accessors.
#include "caf/gfortran/access_by_accessor.hpp"

#include "caf/buffer.hpp"
#include "caf/gfortran/allocation.hpp"
#include "caf/gfortran/dialect.hpp"

namespace pgas::caf::gfortran {
namespace {

// An accessor follows pointers as its own process sees them. The compiler does not say whether a
// type has any, but each would come with a token.
bool may_hold_pointers(const Token& token) noexcept {
  return token.type == BasicType::kClass ||
         (token.type == BasicType::kDerived && token.element_bytes >= 2 * sizeof(void*));
}

void select(Coindexed& object, Selector selector, const int* stat) {
  object.pe = select_pe(*object.token, selector, stat != nullptr);
  object.image_index = selector.image;
}

// Where the accessor can find the coarray in this process, or null if the owner must run it.
std::byte* start_here(const Coindexed& object) {
  const Address start = object.token->address_on(object.pe);
  if (object.pe == image().pe) return start.pointer;
  if (may_hold_pointers(*object.token)) return nullptr;
  std::byte* mapped = start.is_mapped() ? start.pointer : image().heaps.mapped_for_accessors(start);
  // An earlier assignment may have gone through a pointer to here.
  if (mapped != nullptr) image().messages.complete();
  return mapped;
}

Invocation invocation_here(const Coindexed& object, std::byte* start, Descriptor& room) {
  return {{false},           accessor(object.accessor).function,
          object.subscripts, object.argument(start, room),
          object.length,     object.token->type == BasicType::kCharacter};
}

// The getter of a scalar only gives its address. With no pointers on the way, that is the same in
// this image's copy of the coarray.
Address find_plain_scalar(const Coindexed& source, Value value, size_t bytes) {
  const Token& token = *source.token;
  Descriptor room;
  invocation_here(source, token.coarray.local(), room).get(value);
  const ptrdiff_t offset = static_cast<std::byte*>(value.scalar) - token.coarray.local();
  if (!token.coarray.has(static_cast<size_t>(offset), bytes)) {
    throw Error(
        "a subscript is out of bounds, or the coarray is an assumed-shape dummy argument, "
        "which this gfortran cannot read");
  }
  return token.address_on(source.pe) + offset;
}

// This may point `value.scalar` to the object itself, instead of copying `bytes` to there.
void get(const Coindexed& source, Value& value, size_t bytes) {
  std::byte* start = start_here(source);
  if (value.array == nullptr && !may_hold_pointers(*source.token)) {
    const Address scalar = find_plain_scalar(source, value, bytes);
    return image().transfers.get(value.scalar, scalar, bytes);
  }
  if (start == nullptr) return get_remotely(source, value, bytes);
  Descriptor room;
  invocation_here(source, start, room).get(value);
}

// An array must be contiguous, and must not overlap the object.
void set(const Coindexed& dest, const Value& value, size_t bytes) {
  std::byte* start = start_here(dest);
  if (start == nullptr) return set_remotely(dest, value, bytes);
  Descriptor room;
  invocation_here(dest, start, room).set(value);
}

// Returns the elements of `source` in a new array, which `array` describes.
Block get_array(const Coindexed& source, Descriptor& array, size_t* length) {
  array.data = nullptr;
  Value value{nullptr, &array, length};
  get(source, value, 0);
  return Block(static_cast<std::byte*>(array.data));
}

void set_array(const Coindexed& dest, const Descriptor& source, size_t* length) {
  const Section section = section_of(source, 1);
  const bool as_it_is = section.is_contiguous() && dest.pe != image().pe;
  Buffer copy(as_it_is ? 0 : section.bytes());
  if (!as_it_is && section.bytes() != 0)
    copy_mapped(section.packed(copy.data(), section.type), section);
  Descriptor packed;
  packed.copy_from(source);
  packed.data = as_it_is ? source.data : copy.data();
  packed.lay_out(section.axes());
  set(dest, {nullptr, &packed, length}, section.bytes());
}

size_t scalar_bytes(size_t size, const size_t* length) noexcept {
  return length != nullptr ? size * *length : size;
}

void transfer_scalar(const Coindexed& dest, const Coindexed& source, size_t size, size_t* length) {
  size_t bytes = scalar_bytes(size, length);
  if (may_hold_pointers(*source.token) && source.pe != image().pe) {
    const Block value = get_scalar_remotely(source, length, bytes);
    return set(dest, {value.get(), nullptr, length}, bytes);
  }
  Value own{nullptr, nullptr, length};
  Descriptor room;
  const Coarray& coarray = source.token->coarray;
  invocation_here(source, coarray.local(), room).get(own);
  const auto offset = static_cast<size_t>(static_cast<std::byte*>(own.scalar) - coarray.local());
  if (offset < coarray.bytes())
    bytes = std::min(source.token->element_bytes, coarray.bytes() - offset);
  Buffer copy(bytes);
  Value value{copy.data(), nullptr, length};
  get(source, value, bytes);
  if (value.scalar != copy.data()) std::memcpy(copy.data(), value.scalar, bytes);
  set(dest, {copy.data(), nullptr, length}, bytes);
}

}  // namespace

void transfer(Coindexed dest, Selector dest_image, int* dest_stat, Coindexed source,
              Selector source_image, int* source_stat, size_t size, bool is_scalar,
              const void* caller) noexcept {
  const auto find_source = [&] { return select(source, source_image, source_stat), true; };
  if (!execute(kReference, {source_stat}, find_source, caller)) return;
  const auto body = [&] {
    select(dest, dest_image, dest_stat);
    size_t source_length = source.length != nullptr ? *source.length : 0;
    size_t* length = source.length != nullptr ? &source_length : nullptr;
    if (is_scalar) return transfer_scalar(dest, source, size, length);
    Descriptor array{};
    const Block data = get_array(source, array, length);
    set(dest, {nullptr, &array, length}, array.size() * array.element_bytes);
  };
  execute(kAssignment, {dest_stat}, body, caller);
}

PGAS_CAF_ENTRY(void, get_from_remote)
(AnyToken* token, const Descriptor* descriptor, const size_t* length, int image_index, size_t size,
 void** scalar, size_t* result_length, Descriptor* result, bool may_reallocate, int getter,
 void* subscripts, size_t subscript_bytes, int* stat, Team* const* team, const int* team_number) {
  if (!token->is_coarray) return static_cast<Invocation*>(token)->fetch_vector(getter, *result);
  execute(kReference, {stat}, [&] {
    Coindexed source{
        static_cast<Token*>(token), descriptor, length, getter, subscripts, subscript_bytes};
    select(source, {image_index, team, team_number}, stat);
    if (result == nullptr) {
      Value value{*scalar, nullptr, result_length};
      get(source, value, scalar_bytes(size, result_length));
      *scalar = value.scalar;
      return;
    }
    Descriptor array{};
    Block data = get_array(source, array, result_length);
    if (result->data != nullptr && !may_reallocate) {
      std::memcpy(result->data, data.get(), array.size() * array.element_bytes);
    } else {
      image().components.release(result->data);
      result->copy_from(array);
      result->data = data.release();
    }
  });
}

PGAS_CAF_ENTRY(void, send_to_remote)
(const Token* token, const Descriptor* descriptor, const size_t* length, int image_index,
 size_t size, void* scalar, size_t* value_length, const Descriptor* array, int setter,
 void* subscripts, size_t subscript_bytes, int* stat, Team* const* team, const int* team_number) {
  execute(kAssignment, {stat}, [&] {
    Coindexed dest{token, descriptor, length, setter, subscripts, subscript_bytes};
    select(dest, {image_index, team, team_number}, stat);
    if (array != nullptr) return set_array(dest, *array, value_length);
    set(dest, {scalar, nullptr, value_length}, scalar_bytes(size, value_length));
  });
}

PGAS_CAF_ENTRY(int32_t, is_present_on_remote)
(const Token* token, int image_index, int test, void* subscripts, size_t subscript_bytes) {
  return execute("ALLOCATED", {}, [&] {
    // The compiler also asks this of a coarray itself, which is allocated on all images or on none.
    if (!is_allocated(token)) return 0;
    if (!may_hold_pointers(*token)) return 1;
    // The accessor takes the descriptor of an allocatable array, and the address of another.
    const bool is_described = token->variable != nullptr && token->bounds().rank != 0;
    const bool takes_pointer = kDialect.tests_scalars_indirectly && !is_described &&
                               token->coarray.bytes() <= token->element_bytes;
    const Descriptor* descriptor = is_described ? &token->bounds() : nullptr;
    Coindexed object{token, descriptor, nullptr, test, subscripts, subscript_bytes};
    select(object, {image_index}, nullptr);
    if (object.pe != image().pe) return is_present_remotely(object, takes_pointer) ? 1 : 0;
    Descriptor room;
    std::byte* start = token->coarray.local();
    Invocation invocation = invocation_here(object, start, room);
    if (takes_pointer) invocation.object = &start;
    return invocation.is_present() ? 1 : 0;
  });
}

// The calls of gfortran 12 to 14 get a message, where the linker would give only their names.
PGAS_CAF_ENTRY(void, get)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, send)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, sendget)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, get_by_ref)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, send_by_ref)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, sendget_by_ref)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, is_present)() { reject_other_dialect(); }

}  // namespace pgas::caf::gfortran
