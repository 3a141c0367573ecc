#pragma once

#include <cstddef>

namespace pgas::net {

// Counts the places of a send queue, or the buffers of a pool, that are taken. A flow serves its
// large transfers first, so those get at most a quarter, and small operations can have the rest.
class Quota {
 public:
  bool has_room(bool for_bulk, size_t capacity) const noexcept {
    return taken_ < capacity && (!for_bulk || 4 * taken_by_bulk_ < capacity);
  }
  void take(bool for_bulk) noexcept { ++taken_, taken_by_bulk_ += for_bulk ? 1 : 0; }
  void give_back(bool for_bulk) noexcept { --taken_, taken_by_bulk_ -= for_bulk ? 1 : 0; }

 private:
  size_t taken_ = 0;
  size_t taken_by_bulk_ = 0;
};

}  // namespace pgas::net
