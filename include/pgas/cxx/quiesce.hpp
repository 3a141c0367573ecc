#pragma once

#include "lockstep.hpp"
#include "traffic.hpp"

namespace pgas {

// Collective. Returns once every post, rpc, put and get of every PE is over, and so is all that
// they have started in turn. Nothing that a PE sends after it runs inside it.
inline void quiesce() noexcept {
  detail::Lockstep::step("pgas::quiesce");
  detail::Traffic::drain();
}

}  // namespace pgas
