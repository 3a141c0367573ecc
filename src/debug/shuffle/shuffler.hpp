// PGAS_SHUFFLE: holds transfers back, and delivers them in the least helpful order.
#pragma once

#include "debug/mode.hpp"

namespace pgas::debug {

// Collective. All PEs use PE 0's `seed`, or a random one if PE 0 has none.
std::unique_ptr<Mode> make_shuffler(const JobParts& parts, std::optional<int> seed);

}  // namespace pgas::debug
