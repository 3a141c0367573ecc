// An MPI library in this process, which pgas neither links with nor loads.
#pragma once

#include <optional>
#include <string_view>

namespace pgas::mpi {

// Takes the name of a shared library's file, or its path.
bool is_library(std::string_view name) noexcept;
// Whether that is MPICH, or a relative such as Intel MPI or MVAPICH.
bool is_mpich_library(std::string_view name) noexcept;

bool is_loaded();

// A function or variable of the MPI, or of a library that it links with. Null if there is none.
void* find_symbol(const char* name);

// Whether the program has called MPI_Init, whether or not it has finalized since.
bool has_started();

// Empty unless MPI is running, and is Open MPI or of MPICH's family.
std::optional<int> world_size();

}  // namespace pgas::mpi
