#pragma once

#include <memory>

#include "bootstrap/launcher_client.hpp"

namespace pgas::pmix {

// PMIx counts references, so this client and an MPI can start and finalize in any order.
std::unique_ptr<LauncherClient> connect(LauncherClient::FailureHandler on_failure);

}  // namespace pgas::pmix
