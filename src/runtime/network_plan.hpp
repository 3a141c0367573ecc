#pragma once

#include "bootstrap/bootstrap.hpp"
#include "core/config/settings.hpp"
#include "net/worker.hpp"

namespace pgas {

// How the engine is to use an adapter, given the settings and the size of the job.
struct NetworkPlan {
  // Collective, once the adapter listens.
  static NetworkPlan agree(Bootstrap& bootstrap, const Settings& settings,
                           const net::Adapter& adapter, size_t host_pes);

  net::Tuning tuning;
  // That of the adapters which perform the job's 64-bit atomics, or kNoAtomics if the CPUs do.
  net::AtomicScope atomics = net::AtomicScope::kNoAtomics;
};

}  // namespace pgas
