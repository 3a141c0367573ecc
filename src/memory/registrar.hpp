#pragma once

#include <span>

#include "core/intervals.hpp"
#include "memory/segment.hpp"

namespace pgas {

// Opens this PE's memory to the PEs of other nodes.
class Registrar {
 public:
  // If so, an adapter holds on to the pages of registered memory, and would not see new ones.
  virtual bool pins_memory() const noexcept = 0;

  // Returns false, having said why, if it cannot.
  virtual bool register_memory(Location start, std::span<std::byte> memory) = 0;

  // Replaces the region that begins at `start` by `parts` of it, which may be none, and waits until
  // no peer has the old key. Returns false, having changed nothing, if it cannot.
  virtual bool shrink_region(Location start, std::span<const Interval> parts) = 0;

 protected:
  ~Registrar() = default;
};

}  // namespace pgas
