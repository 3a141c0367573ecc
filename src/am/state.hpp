#pragma once

#include "am/backlog.hpp"
#include "am/layout.hpp"
#include "core/counters.hpp"
#include "rma/router.hpp"

namespace pgas::am {

// What all parts of one PE's messaging share.
struct State {
  Router& router;
  Layout layout;
  Counters& counters;
  Backlog backlog{};
  void (*admit_neighbours)() = nullptr;

  void let_neighbours_read() {
    if (admit_neighbours != nullptr) std::exchange(admit_neighbours, nullptr)();
  }

  template <class T>
  T* own(Location where) const noexcept {
    return reinterpret_cast<T*>(router.addresses().local(where));
  }

  // Null unless `pe` is on this node.
  template <class T>
  T* on(int pe, Location where) const noexcept {
    return reinterpret_cast<T*>(router.addresses().direct(where, pe));
  }
};

}  // namespace pgas::am
