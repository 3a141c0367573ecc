#pragma once

#include "am/layout.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/teams.hpp"
#include "debug/modes.hpp"
#include "debug/profile/funnel.hpp"
#include "debug/waves.hpp"
#include "memory/memory_budget.hpp"
#include "rma/finalize_watch.hpp"
#include "shm/proxy.hpp"

namespace pgas {

// Who has which part of the library segment. It is the same on all PEs.
struct LibraryLayout {
  LibraryLayout(const Settings& settings, int n_pes)
      : diagnostics(segment.reserve(debug::Modes::shared_bytes(settings, n_pes))),
        messages(settings, n_pes, segment) {
    if (settings.profile || settings.trace)
      report_funnel = segment.reserve(debug::Funnel::kSharedBytes);
  }

  LibrarySegment segment;
  Location exit_reason = segment.reserve(sizeof(ExitReason));
  Location finalize_stage = segment.reserve(FinalizeWatch::kSharedBytes);
  Location memory_usage = segment.reserve(sizeof(MemoryBudget::Usage));  // On a node's first PE.
  Location local_heap_size = segment.reserve(sizeof(size_t));
  Location waves = segment.reserve(debug::Waves::kSharedBytes);
  Location diagnostics;
  Location proxy_slot = segment.reserve(shm::ProxyClient::kSharedBytes);
  Location teams = segment.reserve(coll::Teams::kSharedBytes);
  Location staging = segment.reserve(coll::Staging::kSharedBytes);
  am::Layout messages;
  std::optional<Location> report_funnel;
};

}  // namespace pgas
