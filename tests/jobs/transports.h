// Starts of command lines, which choose how the PEs of a job on this host reach each other.
#pragma once

#include <string>
#include <vector>

namespace jobs {

inline std::vector<std::string> transports() {
  std::vector<std::string> settings = {""};
  if (HAS_UCX) {
    settings.emplace_back(
        "export PGAS_TRANSPORT=ucx PGAS_PES_PER_NODE=1; "
        "export UCX_TLS=tcp UCX_NET_DEVICES=lo; ");
  }
  return settings;
}

}  // namespace jobs
