#pragma once

#include <array>

#include "coll/group.hpp"
#include "coll/shm_slots.hpp"

namespace pgas::coll {

// The members of a team that are on this node.
class NodeGroup final : public Group {
 public:
  struct Area {
    struct alignas(kCacheLine) Counter {
      uint64_t arrivals;
    };

    ShmSlots::Notes notes;
    std::array<Counter, kMaxRounds> rounds;
  };

  // `last_turn` is as for ShmSlots.
  NodeGroup(Router& router, const Members& members, Location area, Location spare,
            uint64_t last_turn);

  void sync() override {
    if (sync_on_board_) [[likely]]
      return board_.sync();
    sync_in_rounds();
  }

  ShmSlots* board_for(size_t bytes) noexcept override {
    return bytes <= board_.capacity() ? &board_ : nullptr;
  }

  // After the last sync. Leaves the area ready for another team, and returns the last turn used.
  uint64_t retire() noexcept;

 private:
  void sync_in_rounds();

  Location area_;
  ShmSlots board_;
  bool sync_on_board_;
  uint64_t syncs_in_rounds_ = 0;
};

}  // namespace pgas::coll
