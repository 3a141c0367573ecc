#pragma once

#include "oshrun/cli/options.hpp"

namespace pgas::oshrun {

enum class LinkedMpi { kNone, kOpenMpi, kMpich };

// Judges by the shared libraries that the programs themselves name. So it sees nothing in a script,
// or in a program that cannot be found or read.
LinkedMpi mpi_linked_by(const std::vector<Program>& programs);

}  // namespace pgas::oshrun
