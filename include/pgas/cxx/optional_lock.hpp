#pragma once

#include <mutex>

#include "runtime.hpp"

namespace pgas::detail {

// Locks only if several threads may be in the layer at once.
template <class Mutex>
std::unique_lock<Mutex> lock_if_threaded(Mutex& mutex) noexcept {
  if (runtime.has_threads) [[unlikely]]
    return std::unique_lock(mutex);
  return {};
}

}  // namespace pgas::detail
