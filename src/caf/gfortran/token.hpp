#pragma once

#include <map>
#include <tuple>

#include "caf/coarray.hpp"
#include "caf/gfortran/descriptor.hpp"
#include "caf/gfortran/entry.hpp"

namespace pgas::caf::gfortran {

// From gfortran 15 on, an accessor passes back a token that stands for no coarray.
struct AnyToken {
  bool is_coarray;
};

// What the compiled code keeps beside a coarray, and passes with each use of it.
struct Token : AnyToken {
  Token(Coarray memory, const Descriptor& registered) noexcept
      : AnyToken{true},
        coarray(std::move(memory)),
        type(registered.type),
        element_bytes(registered.element_bytes) {}

  // The bounds of an allocatable coarray, which are the same on all images.
  const Descriptor& bounds() const noexcept { return has_saved_bounds ? saved_bounds : *variable; }

  // The start of the coarray on `pe`.
  Address address_on(int pe) const { return image().heaps.address(coarray.location_on(pe), pe); }

  // Throws unless the coarray has all of `range`, which is in the addresses of `start`.
  void require_within(Address start, Range range) const;

  Coarray coarray;
  BasicType type;
  size_t element_bytes;
  bool is_critical = false;

  // The compiler sets the bounds after it has registered the coarray, and MOVE_ALLOC may later take
  // the coarray from its variable. So they are saved at the SYNC ALL that ends the ALLOCATE.
  Descriptor* variable = nullptr;
  void** slot = nullptr;  // Where `variable` keeps this token.
  bool has_saved_bounds = false;
  Descriptor saved_bounds;

  // The tokens of associate names, by first byte and type. The compiler never gives these back.
  std::map<std::tuple<const void*, BasicType, size_t>, Token*> parts;
};

// What reports call the accesses, which are not statements of their own.
inline constexpr const char* kReference = "coindexed reference";
inline constexpr const char* kAssignment = "coindexed assignment";

// An image selector.
struct Selector {
  int image;
  Team* const* team = nullptr;
  const int* team_number = nullptr;
};

// The PE that a coindexed object is on. With `has_stat` it throws if that image has failed.
int select_pe(const Token& token, Selector selector, bool has_stat = false);

// Locks, events and atoms have the image index 0 if they are not coindexed.
inline int select_pe_or_own(const Token& token, int image_index, bool has_stat) {
  return image_index == 0 ? image().pe : select_pe(token, {image_index}, has_stat);
}

}  // namespace pgas::caf::gfortran
