// gfortran 12 to 14 describe a coindexed object with allocatable or pointer components as a chain
// of steps, since only its owner knows where those components are.
#pragma once

#include <optional>

#include "caf/gfortran/token.hpp"

namespace pgas::caf::gfortran {

struct Step {
  enum class Kind : int { kComponent, kDescribedArray, kStaticArray };
  enum class Mode : uint8_t { kEnd, kVector, kAll, kTriplet, kElement, kFromFirst, kUpToLast };

  struct Vector {
    const void* values;
    size_t size;
    int kind;
  };
  union Subscript {
    Triplet triplet;  // That of a static array counts from 0, and in elements of the whole array.
    Vector vector;
  };

  struct Component {
    ptrdiff_t offset;
    ptrdiff_t token_offset;  // 0 unless the component is allocatable or a pointer.
  };
  struct Array {
    std::array<Mode, kMaxRank> modes;
    int type;
    std::array<Subscript, kMaxRank> subscripts;
  };

  size_t rank() const noexcept;

  const Step* next;
  Kind kind;
  size_t item_bytes;
  union {
    Component component;
    Array array;
  };
};

// Where a chain leads on one image.
struct Referent {
  // The elements, or nothing if a component on the way is not allocated.
  std::optional<Section> section;

  // Set if the chain ends with the whole of an allocatable component of this image, which an
  // assignment may then allocate.
  struct Allocatable {
    std::byte* variable;  // A pointer, or for an array a Descriptor.
    void** token;
    size_t rank;
    size_t element_bytes;
  };
  std::optional<Allocatable> allocatable;
};

Referent follow(const Token& token, int pe, const Step* chain, BasicType type, int kind);

}  // namespace pgas::caf::gfortran
