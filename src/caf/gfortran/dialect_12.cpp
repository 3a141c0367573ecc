// What only the library for gfortran 12 to 14 has.
#include "caf/gfortran/dialect.hpp"
#include "caf/gfortran/entry.hpp"

namespace pgas::caf::gfortran {

const Dialect kDialect{.first_version = 12, .last_version = 14, .passes_errmsg_indirectly = true};

void add_access_procedures() {}

// The calls of later versions get a message, where the linker would give only their names.
PGAS_CAF_ENTRY(void, register_accessor)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, register_accessors_finish)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, get_remote_function_index)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, get_from_remote)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, send_to_remote)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, transfer_between_remotes)() { reject_other_dialect(); }
PGAS_CAF_ENTRY(void, is_present_on_remote)() { reject_other_dialect(); }

}  // namespace pgas::caf::gfortran
