#pragma once

#include <cstddef>
#include <cstdint>

namespace pgas::am {

// Backpressure flags that a receiver gives its senders, in the low bits of their credit word.
using Pressure = uint64_t;
inline constexpr Pressure kUseRendezvous = 1;
inline constexpr Pressure kHold = 2;
// Explicit channels wait for the program, so their backlog must not hold up other channels.
inline constexpr Pressure kHoldExplicit = 4;
inline constexpr Pressure kPressureBits = kUseRendezvous | kHold | kHoldExplicit;

// The bytes of messages that this PE keeps in private memory.
struct Backlog {
  size_t unmatched = 0;       // Tagged messages.
  size_t queued = 0;          // Sends that wait for credits.
  size_t aside = 0;           // Active messages that wait for a handler, here or at their target.
  size_t aside_explicit = 0;  // As `aside`, but for explicit channels.

  Pressure pressure(size_t limit) const noexcept {
    return (unmatched > limit ? kUseRendezvous : 0) | (queued + aside > limit ? kHold : 0) |
           (queued + aside_explicit > limit ? kHoldExplicit : 0);
  }
};

}  // namespace pgas::am
