// Time limits on calls that have none of their own.
#pragma once

#include <chrono>
#include <functional>

namespace pgas {

// Calls `wait_for(slice)` until it returns true, for `limit` in all. The time is counted in slices,
// as the clock also runs while this PE is stopped.
template <class Wait>
bool wait_in_slices(std::chrono::milliseconds limit, Wait wait_for) {
  for (constexpr std::chrono::milliseconds kSlice{100}; limit.count() > 0; limit -= kSlice) {
    if (wait_for(kSlice)) return true;
  }
  return false;
}

// For a PE that is exiting. Runs `call` on a thread that is abandoned after `limit`, or skips it if
// no thread can be started. Each time that the limit runs out, `is_excused` may grant as much
// again.
bool succeeds_within(std::chrono::milliseconds limit, std::function<void()> call,
                     const std::function<bool()>& is_excused = {}) noexcept;

}  // namespace pgas
