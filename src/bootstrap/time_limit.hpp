// Time limits on calls to a launcher, which has none of its own for most.
#pragma once

#include <chrono>

#include "core/os/time_limit.hpp"

namespace pgas {

// For one look-up. Generous, as thousands of hosts may be asking the same host.
inline constexpr std::chrono::seconds kTimeToLookUp{60};

}  // namespace pgas
