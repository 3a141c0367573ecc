#pragma once

#include <array>

#include "coll/group.hpp"
#include "coll/kernels.hpp"

namespace pgas::coll {

// The first member of a team on each of its nodes. These alone use the network, in a number of
// steps that grows with the logarithm of theirs.
class Leaders final : public Group {
 public:
  static constexpr size_t kSmallBytes = 48;

  struct Area {
    struct Step {
      uint64_t arrivals;
      // Used in turn, as Board's notes are.
      alignas(16) std::array<std::array<std::byte, kSmallBytes>, 2> parts;
    };

    std::array<uint64_t, kMaxRounds> rounds;
    uint64_t data_ready;
    std::array<Step, kMaxRounds + 1> steps;
  };

  // `members` are in the team's order, and include this one.
  Leaders(Router& router, Members members, Location area, Location spare);

  void sync() override;

  // Reduces up to kSmallBytes in place, by recursive doubling.
  void reduce_small(std::byte* values, size_t count, const Kernel& kernel);

  // Fills each `dest` but that of rank `root`, along a binomial tree. That one's node has the data,
  // as `source` on `holder`. Others read from us until the team's next sync.
  void pass_down(int root, int holder, Location source, Location dest, size_t bytes);

  // After the last sync. Leaves the area ready for another team.
  void retire() noexcept;

 private:
  Location step(size_t index) const noexcept;
  Location part(size_t index) const noexcept;
  void send(int rank, size_t step_index, const std::byte* values, size_t bytes);
  const std::byte* receive(size_t step_index) const;

  Location area_;
  uint64_t syncs_ = 0;
  uint64_t reductions_ = 0;
  uint64_t passes_ = 0;
};

}  // namespace pgas::coll
