// The text of a report.
#pragma once

#include <string>

#include "debug/race/access.hpp"
#include "debug/race/sites.hpp"

namespace pgas::debug::race {

// Why the program may have ordered two accesses after all.
enum class Doubt { kNone, kThreads, kPointers, kMpi };

struct Race {
  int owner;
  std::string memory;
  const Event& first;
  const Event& second;
  Doubt doubt;
};

std::string describe(const Race& race, const Sites& sites);

}  // namespace pgas::debug::race
