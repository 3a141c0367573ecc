#pragma once

#include <memory>

#include "bootstrap/launcher_client.hpp"
#include "bootstrap/pmi/protocol.hpp"

namespace pgas::pmi {

// Speaks PMI-1 on the launcher's socket. Hydra, Flux and Slurm's pmi2 plugin all answer it.
std::unique_ptr<Protocol> connect_to_socket(const LauncherClient::FailureHandler& on_failure);

}  // namespace pgas::pmi
