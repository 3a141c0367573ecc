#pragma once

#include <cstdint>

#include "bootstrap/wait_state.hpp"
#include "rma/router.hpp"

namespace pgas::debug {

// What a PE shows to others for their reports, at layout::kDiagnostics.
struct Diagnostics {
  WaitState wait_state;
  uint64_t collective_hash;
  FixedText<768> collective;

  static Diagnostics& own(const Router& router) noexcept {
    return *reinterpret_cast<Diagnostics*>(router.addresses().local(layout::kDiagnostics));
  }

  template <class T>
  static T read(Router& router, int pe, T Diagnostics::*member) {
    Diagnostics& ours = own(router);
    const auto offset =
        reinterpret_cast<uintptr_t>(&(ours.*member)) - reinterpret_cast<uintptr_t>(&ours);
    T value{};
    router.get(pe, &value, layout::kDiagnostics + offset, sizeof value);
    return value;
  }
};
static_assert(layout::kDiagnostics.offset + sizeof(Diagnostics) <= layout::kProxySlot.offset);

}  // namespace pgas::debug
