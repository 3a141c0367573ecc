#pragma once

#include "caf/section.hpp"

namespace pgas::caf {

// Converts `count` contiguous elements as an intrinsic assignment does. It throws if Fortran has no
// such assignment.
void convert(std::byte* dest, Type to, const std::byte* source, Type from, size_t count);

}  // namespace pgas::caf
