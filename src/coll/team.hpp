#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "coll/group.hpp"
#include "coll/kernels.hpp"
#include "coll/levels.hpp"

namespace pgas::coll {

inline constexpr int kMaxTeams = 2048;

// A lasting group. It works in the area of the library segment that its slot names, which is the
// same slot on all members.
class Team final : public Group {
 public:
  static constexpr size_t kSharedBytes = 11 * kKiB;

  using Votes = std::array<int64_t, 3>;

  // `last_turn` is as for ShmSlots, and the same on all members.
  Team(Router& router, const Members& members, int slot, Location area, uint64_t last_turn);

  int slot() const noexcept { return slot_; }

  void sync() override {
    node_.sync();
    if (!spans_nodes()) [[likely]]
      return;
    if (leaders_) leaders_->sync();
    node_.sync();
  }

  ShmSlots* board_for(size_t bytes) noexcept override {
    return spans_nodes() ? nullptr : node_.board_for(bytes);
  }

  const Levels* levels() const noexcept override { return levels_ ? &*levels_ : nullptr; }

  // Collective: the greatest, or the sum, of each vote. This is how the library comes to agree.
  Votes greatest(const Votes& votes) { return count(votes, kKernel<Max, int64_t>); }
  Votes total(const Votes& votes) { return count(votes, kKernel<Sum, int64_t>); }

  // Collective. Leaves the area ready for another team, and returns the last turn used in it.
  uint64_t retire();

  // Tells it from this PE's earlier teams in its slot. The predefined ones have 0.
  uint64_t serial() const noexcept { return serial_; }
  void set_serial(uint64_t serial) noexcept { serial_ = serial; }

  int reserved_contexts() const noexcept { return reserved_contexts_; }
  void reserve_contexts(int count) noexcept { reserved_contexts_ = count; }

 private:
  bool spans_nodes() const noexcept { return node_.size() != size(); }
  Votes count(const Votes& votes, const Kernel& kernel);

  int slot_;
  Location area_;
  NodeGroup node_;
  std::optional<Leaders> leaders_;
  std::optional<Levels> levels_;
  uint64_t serial_ = 0;
  int reserved_contexts_ = 0;
};

}  // namespace pgas::coll
