#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "coll/board.hpp"
#include "coll/group.hpp"
#include "coll/kernels.hpp"

namespace pgas::coll {

// A lasting group. It works in the area of the library segment that its slot names, which is the
// same slot on all members.
class Team final : public Group {
 public:
  using Votes = std::array<int64_t, 3>;

  // `last_turn` is as for Board, and the same on all members.
  Team(Router& router, PeSet members, int slot, uint64_t last_turn);

  int slot() const noexcept { return slot_; }

  void sync() override {
    if (sync_on_board_) [[likely]]
      return board_->sync();
    sync_in_rounds();
  }

  Board* board_for(size_t bytes) noexcept override {
    return board_ && bytes <= board_->capacity() ? &*board_ : nullptr;
  }

  Location spare() const noexcept override;

  // Collective: the greatest, or the sum, of each vote. This is how the library comes to agree.
  Votes greatest(const Votes& votes) { return count(votes, kKernel<Max, int64_t>); }
  Votes total(const Votes& votes) { return count(votes, kKernel<Sum, int64_t>); }

  // Collective. Leaves the area ready for another team, and returns the last turn used in it.
  uint64_t retire();

  int reserved_contexts() const noexcept { return reserved_contexts_; }
  void reserve_contexts(int count) noexcept { reserved_contexts_ = count; }

 private:
  struct Area;

  Votes count(const Votes& votes, const Kernel& kernel);
  void sync_in_rounds();
  Location area() const noexcept;

  int slot_;
  std::optional<Board> board_;  // Only if all members are on this node.
  bool sync_on_board_ = false;
  uint64_t syncs_in_rounds_ = 0;
  int reserved_contexts_ = 0;
};

}  // namespace pgas::coll
