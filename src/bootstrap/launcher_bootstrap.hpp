// The bootstrap of a job under a cluster's launcher, whether that speaks PMIx or PMI.
#pragma once

#include <memory>

#include "bootstrap/bootstrap.hpp"
#include "bootstrap/launcher_client.hpp"

namespace pgas {

using ConnectClient =
    std::function<std::unique_ptr<LauncherClient>(LauncherClient::FailureHandler)>;

// The result must never be destroyed, as threads that it has abandoned may still use it.
std::unique_ptr<Bootstrap> join_through(const ConnectClient& connect,
                                        Bootstrap::ExitHandler on_exit_reason);

}  // namespace pgas
