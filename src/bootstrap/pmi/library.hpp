// PMI-2 through a site's library. That is the only way into HPE Cray's PMI, whose launchers (PALS,
// ALPS, and srun --mpi=cray_shasta) give their tasks no socket.
#pragma once

#include <memory>

#include "bootstrap/pmi/protocol.hpp"

namespace pgas::pmi {

// Whether PGAS_PMI_LIBRARY is set.
bool is_library_named();

// Loads the named library, or else Cray's under one of Cray's launchers. Returns null if there is
// none, or if the library finds no launcher and so takes this task for the whole job.
std::unique_ptr<Protocol> connect_through_library();

// Throws if an MPI has joined the job through a PMI-2 library.
void refuse_if_mpi_has_used_pmi2();

}  // namespace pgas::pmi
