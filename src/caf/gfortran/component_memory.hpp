// The allocatable and pointer components of coarrays. gfortran registers their memory only where it
// knows that their object is a coarray, and elsewhere calls malloc(), realloc() and free(). So the
// token of a component may be out of date, and only its pointer can be trusted.
#pragma once

#include "caf/gfortran/descriptor.hpp"

namespace pgas::caf::gfortran {

// An assignment that allocates a component registers it as if it were a coarray. This tells which
// of the two it is.
bool is_component(void* const* token, const Descriptor& descriptor, size_t bytes);

// These two set the token. The descriptor of a scalar may be null.
void name_component(void** token, const Descriptor* descriptor) noexcept;
void* allocate_component(size_t bytes, void** token, const Descriptor* descriptor);

void release_component(void** token) noexcept;

}  // namespace pgas::caf::gfortran
