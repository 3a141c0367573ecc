#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace pgas::net {

enum class TrafficClass : uint8_t { kSmall, kBulk, kControl };

// Counts who holds the places of a send queue, or the buffers of a pool. Large transfers and
// control messages are served first, and may keep coming. So each of the two gets at most a
// quarter, and small operations can always have the rest.
class Quota {
 public:
  bool has_room(TrafficClass user, size_t capacity) const noexcept {
    return held_[0] + held_[1] + held_[2] < capacity &&
           (user == TrafficClass::kSmall || 4 * held_[static_cast<size_t>(user)] < capacity);
  }
  void take(TrafficClass user) noexcept { ++held_[static_cast<size_t>(user)]; }
  void give_back(TrafficClass user) noexcept { --held_[static_cast<size_t>(user)]; }

 private:
  std::array<size_t, 3> held_{};
};

}  // namespace pgas::net
