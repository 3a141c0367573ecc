// ALLOCATE and DEALLOCATE of coarrays, as other statements need them.
#pragma once

#include "caf/gfortran/token.hpp"

namespace pgas::caf::gfortran {

// The compiler ends each ALLOCATE of coarrays with a SYNC ALL, and gives that no STAT=.
bool is_allocating() noexcept;
void finish_allocate();

// Takes any value that a variable's token may have.
bool is_allocated(const Token* token) noexcept;

// For END TEAM, after the team has synchronized.
void deallocate_coarrays_of(const Team& team);

}  // namespace pgas::caf::gfortran
