#pragma once

#include <memory>

#include "bootstrap/launcher_client.hpp"
#include "bootstrap/local/control_block.hpp"
#include "bootstrap/pmi/protocol.hpp"

namespace pgas::pmi {

// Speaks PMI-1 on the launcher's socket. Hydra, Flux and Slurm's pmi2 plugin all answer it.
// `wrapper` is as for make_client().
std::unique_ptr<Protocol> connect_to_socket(const LauncherClient::FailureHandler& on_failure,
                                            const ControlBlock* wrapper);

}  // namespace pgas::pmi
