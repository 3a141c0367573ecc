// What only the library for gfortran 15 has.
#include "caf/gfortran/access_by_accessor.hpp"
#include "caf/gfortran/dialect.hpp"

namespace pgas::caf::gfortran {

const Dialect kDialect{.first_version = 15, .last_version = 15, .passes_errmsg_indirectly = true};

// The last two arguments are some of the four that describe the teams of the two sides.
PGAS_CAF_ENTRY(void, transfer_between_remotes)
(const Token* dest_token, const Descriptor* dest, const size_t* dest_length, int dest_image,
 int setter, void* dest_subscripts, size_t dest_subscript_bytes, const Token* source_token,
 const Descriptor* source, const size_t* source_length, int source_image, int getter,
 void* source_subscripts, size_t source_subscript_bytes, size_t size, bool is_scalar,
 int* dest_stat, int* source_stat, const void* team, const void* other_team) {
  if (team != nullptr || other_team != nullptr) {
    execute(kAssignment, {}, [] {
      throw Error(
          "gfortran 15 loses TEAM= and TEAM_NUMBER= if both sides are coindexed: assign "
          "through a local variable");
    });
  }
  transfer({dest_token, dest, dest_length, setter, dest_subscripts, dest_subscript_bytes},
           {dest_image}, dest_stat,
           {source_token, source, source_length, getter, source_subscripts, source_subscript_bytes},
           {source_image}, source_stat, size, is_scalar, __builtin_return_address(0));
}

}  // namespace pgas::caf::gfortran
