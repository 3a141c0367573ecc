#pragma once

#include <array>
#include <functional>
#include <vector>

#include "coll/group.hpp"
#include "coll/kernels.hpp"

namespace pgas::coll {

// The first member of a team on each of its nodes. These alone use the network, in a number of
// steps that grows with the logarithm of theirs.
//
// In a step a leader posts a note to one other, and waits for one. Few bytes ride on the notes.
// For more, a note says that there is something to read.
class Leaders final : public Group {
 public:
  static constexpr size_t kSmallBytes = 48;

  static constexpr size_t kBroadcastsPerSync = 64;  // How far a root may run ahead.

  struct alignas(16) Small : std::array<std::byte, kSmallBytes> {};

  struct Note {
    uint64_t padding;
    uint64_t turn;
    Small values;
  };

  // A step's two notes are used in turn. Nobody ends a turn before all have begun it, so by the
  // time that one is used again it has been read.
  struct Area {
    std::array<std::array<Note, 2>, kMaxRounds + 1> steps;
    std::array<Note, kBroadcastsPerSync> broadcasts;
  };

  // Where each rank's part of a buffer starts. For size() it gives the end.
  using Offsets = std::function<size_t(int rank)>;

  // `members` are in the team's order, and include this one.
  Leaders(Router& router, Members members, Location area, Location spare);

  void sync() override;

  // By recursive doubling.
  void reduce_small(Small& values, size_t count, const Kernel& kernel);

  // Leaves the combination of the lower ranks' values. Rank 0's are unchanged.
  void scan_small(Small& values, size_t count, const Kernel& kernel);

  void broadcast_small(int root, std::span<std::byte> values);

  // ---- Others may read from us until the next sync ----

  // By recursive halving and then doubling, so that each moves about twice the data.
  void reduce_large(Location values, size_t count, const Kernel& kernel);

  // Each has its own part of `buffer`, and gets all others.
  void gather(Location buffer, const Offsets& offsets);

  void broadcast(int root, Location buffer, size_t bytes);

  // After the last sync. Leaves the area ready for another team.
  void retire() noexcept;

 private:
  int rank_at(int64_t distance) const noexcept {
    return static_cast<int>((rank() + distance + size()) % size());
  }
  Location note(size_t step) const noexcept;
  void send(int rank, size_t step, std::span<const std::byte> values = {});
  const std::byte* receive(int rank, size_t step) const;
  template <class Arrived>
  void pass_down(int root, std::span<std::byte> values, Arrived arrived);
  void fetch(int from, Location buffer, size_t start, size_t end);
  void fetch_parts(int from, Location buffer, int first, int count, const Offsets& offsets);
  void absorb(int from, Location values, size_t start, size_t end, const Kernel& kernel);

  Location area_;
  uint64_t turn_ = 0;
  uint64_t broadcasts_ = 0;
  std::array<std::array<Small, 2>, kMaxRounds + 1> posted_{};  // The network's until they land.
  std::vector<std::byte> scratch_;
};

}  // namespace pgas::coll
