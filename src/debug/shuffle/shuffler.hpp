// PGAS_SHUFFLE: holds transfers back, and delivers them in the least helpful order.
#pragma once

#include "debug/mode.hpp"

namespace pgas::debug {

// Collective. PE 0's seed counts, and without one it picks one.
std::unique_ptr<Mode> make_shuffler(const JobParts& parts, std::optional<int> seed);

}  // namespace pgas::debug
