// Runs accessors on the images that own their objects, by messages.
#pragma once

#include "caf/gfortran/accessors.hpp"

namespace pgas::caf::gfortran {

// A coindexed object, as gfortran 15 and 16 give it.
struct Coindexed {
  // The object's first byte within the coarray.
  size_t offset() const noexcept;

  // What the accessor takes as the object, if the coarray starts at `start`. It may use `room`.
  void* argument(std::byte* start, Descriptor& room) const noexcept;

  const Token* token;
  const Descriptor* descriptor;  // Of the coarray on this image, if the accessor takes one.
  const size_t* length;
  int accessor;
  void* subscripts;
  size_t subscript_bytes;

  // From the image selector.
  int pe = 0;
  int image_index = 0;
};

// For an array, the result is a new one from malloc(). A scalar goes to `value.scalar`, which has
// room for `bytes`.
void get_remotely(const Coindexed& source, Value& value, size_t bytes);

// Gets a scalar whose size is known only to be at most `bytes`, unless it is in the coarray itself.
Block get_scalar_remotely(const Coindexed& source, size_t* length, size_t& bytes);

// An array must be contiguous. The assignment may be incomplete on return.
void set_remotely(const Coindexed& dest, const Value& value, size_t bytes);

bool is_present_remotely(const Coindexed& object, bool takes_pointer);

}  // namespace pgas::caf::gfortran
