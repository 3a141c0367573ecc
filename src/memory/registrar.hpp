#pragma once

#include <span>

#include "memory/segment.hpp"

namespace pgas {

// Opens this PE's memory to the PEs of other nodes.
class Registrar {
 public:
  // If so, an adapter holds on to the pages of registered memory, and would not see new ones.
  virtual bool pins_memory() const noexcept = 0;

  // Returns false, having said why, if it cannot.
  virtual bool register_memory(Location start, std::span<std::byte> memory) = 0;
  virtual void unregister_memory(Location start) = 0;

 protected:
  ~Registrar() = default;
};

}  // namespace pgas
