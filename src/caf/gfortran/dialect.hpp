// The versions of gfortran call the same names with different arguments, so there is one library
// for each dialect. A file dialect_N.cpp defines what this header declares.
#pragma once

namespace pgas::caf::gfortran {

struct Dialect {
  int first_version;
  int last_version;
  // SYNC ALL, SYNC IMAGES and SYNC MEMORY pass the address of a pointer to their ERRMSG= variable.
  bool passes_errmsg_indirectly;
  // The accessor for ALLOCATED takes a scalar coarray as the address of a pointer to it.
  bool tests_scalars_indirectly = false;
};
extern const Dialect kDialect;

// Collective, and part of the runtime's start.
void add_access_procedures();

// Ends the job if another version of gfortran has built the program or library that holds `code`.
void check_compiler_of(const void* code);

// Ends the job, as the program has made a call of another dialect.
[[noreturn]] void reject_other_dialect() noexcept;

}  // namespace pgas::caf::gfortran
