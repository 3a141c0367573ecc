// PGAS_CHECK: one mode for each kind of mistake.
#pragma once

#include "debug/mode.hpp"

namespace pgas::debug {

std::unique_ptr<Mode> check_crashes(const JobParts& parts);
std::unique_ptr<Mode> check_thread_level(const JobParts& parts);
std::unique_ptr<Mode> check_bounds(const JobParts& parts);
std::unique_ptr<Mode> check_sources();
std::unique_ptr<Mode> check_collectives(const JobParts& parts);
std::unique_ptr<Mode> check_messages(const JobParts& parts);

inline void add_checks(ModeList& all, const JobParts& parts) {
  all.push_back(check_crashes(parts));
  all.push_back(check_thread_level(parts));
  all.push_back(check_bounds(parts));
  all.push_back(check_sources());
  all.push_back(check_collectives(parts));
  all.push_back(check_messages(parts));
}

}  // namespace pgas::debug
