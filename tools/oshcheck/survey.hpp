// What each node is like.
#pragma once

#include <vector>

#include "oshcheck/results.hpp"
#include "oshcheck/ring.hpp"

namespace pgas::oshcheck {

// Both are collective, and only leaders get the nodes' values.
std::vector<Fact> gather_facts(const Ring& ring);
std::vector<Shortage> gather_shortages(const Ring& ring);

}  // namespace pgas::oshcheck
