#pragma once

#include "lockstep.hpp"
#include "traffic.hpp"

namespace pgas {

/// Waits until every remote call, transfer and container operation of every PE is over.
///
/// All PEs must make the call. It also waits for whatever those operations have started in turn. A
/// function that a PE sends after leaving this call does not run inside it on any PE.
/// @ingroup cxx
inline void quiesce() noexcept {
  detail::Lockstep::step("pgas::quiesce");
  detail::Traffic::drain();
}

}  // namespace pgas
