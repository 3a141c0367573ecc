// PGAS_CHECK: one mode for each kind of mistake.
#pragma once

#include <cstdint>

#include "core/whereabouts.hpp"
#include "debug/mode.hpp"

namespace pgas::debug {

std::unique_ptr<Mode> check_thread_level(const Site& site);
std::unique_ptr<Mode> check_bounds(const Site& site);
std::unique_ptr<Mode> check_sources();
std::unique_ptr<Mode> check_collectives();
std::unique_ptr<Mode> check_messages(const Site& site);
std::unique_ptr<Mode> check_for_deadlock(const Site& site);

inline void add_checks(ModeList& all, const Site& site) {
  all.push_back(check_thread_level(site));
  all.push_back(check_bounds(site));
  all.push_back(check_sources());
  all.push_back(check_collectives());
  all.push_back(check_messages(site));
  all.push_back(check_for_deadlock(site));
}

// What a PE's checks show to those of others, at layout::kNotices.
struct Notices {
  uint64_t pulse;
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
