// Time limits on calls to a launcher, which has none of its own for most.
#pragma once

#include <chrono>

namespace pgas {

// For one look-up. Generous, as thousands of hosts may be asking the same host.
inline constexpr std::chrono::seconds kTimeToLookUp{60};

// Calls `wait_for(slice)` until it returns true, for `limit` in all. The time is counted in slices,
// as the clock also runs while this PE is stopped.
template <class Wait>
bool wait_in_slices(std::chrono::milliseconds limit, Wait wait_for) {
  for (constexpr std::chrono::milliseconds kSlice{100}; limit.count() > 0; limit -= kSlice) {
    if (wait_for(kSlice)) return true;
  }
  return false;
}

}  // namespace pgas
