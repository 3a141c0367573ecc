// libfabric's variables whose defaults do not suit pgas.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "core/config/variable.hpp"
#include "core/os/mpi.hpp"
#include "net/ofi/providers.hpp"

namespace pgas::ofi {

// Those of them and of `more` that the user has not set, as "NAME=value". Some are read as
// libfabric loads, and others as it opens a domain.
inline std::vector<std::string> default_variables(std::vector<std::string> more = {}) {
  std::vector<std::string> all = std::move(more);
  all.insert(all.end(), {
                            // A library that libfabric may link with would catch six signals.
                            "IPATH_NO_BACKTRACE=1",
                            // Its shm provider catches signals too, and makes files in /dev/shm.
                            "FI_EFA_ENABLE_SHM_TRANSFER=0",
                            // Over tcp, a full pack would need a rendezvous.
                            "FI_OFI_RXM_EAGER_LIMIT=65536",
                            // Its 4,096 receive buffers would take 64 MiB of each worker.
                            "FI_OFI_RXM_MSG_RX_SIZE=128",
                            // A new connection would wait for 10 ms, while its target spins.
                            "FI_OFI_RXM_CM_PROGRESS_INTERVAL=1000",
                        });
  // The cache of registrations hooks the program's memory calls, and keeps a buffer open to peers
  // after it is unregistered. But an MPI needs it, and cxi maps each local buffer through it.
  if (!mpi::is_loaded() && !provider_named("cxi").has_device()) {
    all.insert(all.end(), {"FI_MR_CACHE_MAX_COUNT=0", "FI_MR_CACHE_MONITOR=disabled"});
  }
  std::erase_if(all, [](const std::string& it) {
    return std::getenv(std::string(name_in(it)).c_str()) != nullptr;
  });
  return all;
}

}  // namespace pgas::ofi
