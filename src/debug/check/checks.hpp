// PGAS_CHECK: one mode for each kind of mistake.
#pragma once

#include "debug/mode.hpp"

namespace pgas::debug {

std::unique_ptr<Mode> check_thread_level(const Site& site);
std::unique_ptr<Mode> check_bounds(const Site& site);
std::unique_ptr<Mode> check_sources();
std::unique_ptr<Mode> check_collectives();
std::unique_ptr<Mode> check_messages(const Site& site);

inline void add_checks(ModeList& all, const Site& site) {
  all.push_back(check_thread_level(site));
  all.push_back(check_bounds(site));
  all.push_back(check_sources());
  all.push_back(check_collectives());
  all.push_back(check_messages(site));
}

}  // namespace pgas::debug
