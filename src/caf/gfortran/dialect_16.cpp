// What only the library for gfortran 16 has, apart from its teams.
#include "caf/gfortran/access_by_accessor.hpp"
#include "caf/gfortran/dialect.hpp"

namespace pgas::caf::gfortran {

const Dialect kDialect{.first_version = 16,
                       .last_version = 16,
                       .passes_errmsg_indirectly = false,
                       .tests_scalars_indirectly = true};

PGAS_CAF_ENTRY(void, transfer_between_remotes)
(const Token* dest_token, const Descriptor* dest, const size_t* dest_length, int dest_image,
 int setter, void* dest_subscripts, size_t dest_subscript_bytes, const Token* source_token,
 const Descriptor* source, const size_t* source_length, int source_image, int getter,
 void* source_subscripts, size_t source_subscript_bytes, size_t size, bool is_scalar,
 int* dest_stat, int* source_stat, Team* const* dest_team, const int* dest_team_number,
 Team* const* source_team, const int* source_team_number) {
  transfer({dest_token, dest, dest_length, setter, dest_subscripts, dest_subscript_bytes},
           {dest_image, dest_team, dest_team_number}, dest_stat,
           {source_token, source, source_length, getter, source_subscripts, source_subscript_bytes},
           {source_image, source_team, source_team_number}, source_stat, size, is_scalar,
           __builtin_return_address(0));
}

}  // namespace pgas::caf::gfortran
