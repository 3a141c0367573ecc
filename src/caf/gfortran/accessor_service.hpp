// The messages that have an image run one of its accessors for another.
#pragma once

#include "caf/gfortran/descriptor.hpp"
#include "caf/heaps.hpp"

namespace pgas::caf::gfortran {

enum class Action : uint8_t { kGetScalar, kGetUnsizedScalar, kGetArray, kSet, kTest, kTestPointer };

// The payload has these parts, each aligned: the object's descriptor, the subscripts, a VectorHead
// and the values for each vector, the descriptor of an assigned array, and the assigned bytes.
struct RequestHeader {
  Location object;
  size_t object_length;
  size_t value_length;
  size_t value_bytes;
  size_t coarray_bytes;  // From the object on.
  size_t element_bytes;
  uint32_t subscript_bytes;
  int accessor;
  uint16_t object_descriptor_bytes;
  uint16_t value_descriptor_bytes;
  uint8_t vectors;
  Action action;
  bool object_is_character;
  bool wants_reply;
};

struct VectorHead {
  int getter;
  Descriptor descriptor;
};

// An array's reply has its elements and then its descriptor, so that the block can become its data.
struct ReplyHeader {
  enum class Outcome : uint8_t { kDone, kNotAllocated, kNeedsVector };

  Outcome outcome = Outcome::kDone;
  bool is_present = false;
  int missing_getter = -1;
  size_t length = 0;
  size_t data_bytes = 0;
};

constexpr size_t aligned(size_t bytes) noexcept {
  return (bytes + alignof(std::max_align_t) - 1) / alignof(std::max_align_t) *
         alignof(std::max_align_t);
}

// Collective. Returns the number of the procedure that takes these requests.
int add_accessor_service();

}  // namespace pgas::caf::gfortran
