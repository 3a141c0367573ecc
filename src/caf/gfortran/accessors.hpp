// From gfortran 15 on, the compiler writes a function for each coindexed object: its accessor. The
// runtime is told which accessor to run, and on which image, but not which bytes that touches.
#pragma once

#include <csetjmp>
#include <vector>

#include "caf/gfortran/token.hpp"

namespace pgas::caf::gfortran {

struct Accessor {
  int hash;
  void (*function)();

  // The accessors through which this one fetches allocatable vector subscripts from its caller.
  // These are all known once it has run to its end on another image.
  std::vector<int> vector_getters{};
  bool has_run = false;
};

// Accessors are numbered in the order of their registration, which is the same on all images.
Accessor& accessor(int number);

// A value that is assigned, or the place for one that is referenced.
struct Value {
  void* scalar;       // A getter redirects this to the object itself.
  Descriptor* array;  // Null for a scalar. A getter allocates its data.
  size_t* length;     // Null unless it is of type character.
};

// A vector subscript that a caller has sent along.
struct SentVector {
  int getter;
  const Descriptor* descriptor;
  const std::byte* values;
};

// One run of an accessor. This is also the token with which the accessor asks for its vectors.
struct Invocation : AnyToken {
  // The three kinds of accessor.
  void get(Value& value);
  void set(const Value& value);
  bool is_present();

  // Gives the accessor a new array with the vector subscript that `getter` reads.
  void fetch_vector(int getter, Descriptor& result);

  void (*function)();
  void* subscripts;  // The values of all subscripts, as the compiler has packed them.
  void* object;      // The coarray's data, or for some coarrays a descriptor of it.
  const size_t* object_length;
  bool object_is_character;

  // On another image than the caller's, `subscripts` holds the caller's pointers. If the accessor
  // asks for a vector that was not sent, it is left by a jump to `if_missing`.
  std::span<const SentVector> sent_vectors{};
  std::jmp_buf* if_missing = nullptr;
  int missing_getter = -1;
};

// Runs one of Accessor::vector_getters on the caller's image.
void get_vector(int getter, void* subscripts, Descriptor& result);

}  // namespace pgas::caf::gfortran
