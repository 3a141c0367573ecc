// gfortran 15 and 16: the assignment of one coindexed object to another, whose arguments differ
// between the two.
#pragma once

#include "caf/gfortran/remote_accessors.hpp"

namespace pgas::caf::gfortran {

// For a character scalar `size` is the kind. For another scalar it may be larger than the size.
void transfer(Coindexed dest, Selector dest_image, int* dest_stat, Coindexed source,
              Selector source_image, int* source_stat, size_t size, bool is_scalar,
              const void* caller) noexcept;

}  // namespace pgas::caf::gfortran
