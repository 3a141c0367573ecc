#pragma once

#include <cstdint>

#include "bootstrap/wait_state.hpp"
#include "rma/router.hpp"

namespace pgas::debug {

// What a PE shows to others for their reports. It lies in the library segment, at `where`.
struct Diagnostics {
  WaitState wait_state;
  uint64_t collective_hash;
  FixedText<768> collective;

  static Diagnostics& own(const Router& router, Location where) noexcept {
    return *reinterpret_cast<Diagnostics*>(router.addresses().local(where));
  }

  static Diagnostics of(Router& router, Location where, int pe) {
    Diagnostics theirs{};
    router.get(pe, &theirs, where, sizeof theirs);
    return theirs;
  }
};

}  // namespace pgas::debug
