#pragma once

#include <cstdint>

#include "rma/router.hpp"
#include "bootstrap/wait_state.hpp"

namespace pgas::debug {

// What a PE shows to others for their reports, at layout::kNotices.
struct Notices {
  Whereabouts whereabouts;
  uint64_t collective_hash;
  FixedText<768> collective;

  static Notices& own(const Router& router) noexcept {
    return *reinterpret_cast<Notices*>(router.addresses().local(layout::kNotices));
  }

  template <class T>
  static T read(Router& router, int pe, T Notices::*member) {
    Notices& ours = own(router);
    const auto offset =
        reinterpret_cast<uintptr_t>(&(ours.*member)) - reinterpret_cast<uintptr_t>(&ours);
    T value{};
    router.get(pe, &value, layout::kNotices + offset, sizeof value);
    return value;
  }
};
static_assert(layout::kNotices.offset + sizeof(Notices) <= layout::kServiceDesk.offset);

}  // namespace pgas::debug
