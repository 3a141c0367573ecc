#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "coll/group.hpp"

namespace pgas::coll {

inline constexpr int kMaxTeams = 2048;

// A lasting group. It has the same slot on all members, and with that an area of the library
// segment.
class Team final : public Group {
 public:
  static constexpr size_t kAreaBytes = 2560;

  // What the library's own agreements reduce.
  using Values = std::array<int64_t, 3>;

  // `last_turn` is as for ShmSlots, and the same on all members.
  Team(const Setup& setup, const Members& members, int slot, Location area, uint64_t last_turn);

  int slot() const noexcept { return slot_; }

  // The key of its messages: 0 for the blocking collectives, and from 1 for each of the others.
  static constexpr uint32_t kMostNumbers = (1U << 31) - 1;
  uint64_t key_for(uint32_t number) const noexcept {
    return uint64_t{number} << 12 | static_cast<uint64_t>(slot_ + 1);
  }

  // Collective: the greatest, or the sum, of each value.
  Values allreduce_max(const Values& values) { return allreduce(values, kOperator<Max, int64_t>); }
  Values allreduce_sum(const Values& values) { return allreduce(values, kOperator<Sum, int64_t>); }

  // Collective. Leaves the area ready for another team, and returns the last turn used in it.
  uint64_t retire();

  // Tells it from this PE's earlier teams in its slot. The predefined ones have 0.
  uint64_t serial() const noexcept { return serial_; }
  void set_serial(uint64_t serial) noexcept { serial_ = serial; }

  // Whether it descends from SHMEM_TEAM_SHARED, whose atomics the standard sets apart.
  bool is_in_the_shared_domain = false;

  int reserved_contexts() const noexcept { return reserved_contexts_; }
  void reserve_contexts(int count) noexcept { reserved_contexts_ = count; }

 private:
  Values allreduce(const Values& values, const Operator& op);

  int slot_;
  Location area_;
  std::optional<ShmSlots> own_slots_;
  uint64_t serial_ = 0;
  int reserved_contexts_ = 0;
};

}  // namespace pgas::coll
