#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace pgas::caf {

// The addresses from `begin` up to, but without, `end`.
struct Range {
  uintptr_t begin = UINTPTR_MAX;
  uintptr_t end = 0;

  static Range at(const void* start, size_t bytes) noexcept {
    return {reinterpret_cast<uintptr_t>(start), reinterpret_cast<uintptr_t>(start) + bytes};
  }

  size_t size() const noexcept { return end - begin; }
  bool overlaps(Range other) const noexcept { return begin < other.end && other.begin < end; }
  void include(Range other) noexcept {
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

// The remote bytes that an image has written since its last quiet. Each call takes constant time.
// Small puts are kept exactly, so that a stream of scattered ones needs no fence. For large ones
// only a hull is kept, and overlaps() may err towards yes.
class PendingPuts {
 public:
  explicit PendingPuts(int n_pes) : hulls_(static_cast<size_t>(n_pes)) {}

  bool overlaps(int pe, Range range) const noexcept;

  // Call add() only if there is room.
  bool has_room() const noexcept { return used_ < kMostLines; }
  void add(int pe, Range range) noexcept;

  void clear() noexcept {
    ++epoch_;
    used_ = 0;
  }

 private:
  static constexpr size_t kLineBytes = 64;
  static constexpr int kTableBits = 12;
  static constexpr size_t kMostLines = (size_t{1} << kTableBits) / 2;

  // An entry of an earlier epoch is empty.
  struct Hulls {
    uint64_t epoch = 0;
    Range all;
    Range large;
  };
  struct Line {
    uint64_t epoch;
    uintptr_t number;
    uint64_t written;  // One bit for each byte.
    int pe;
  };

  // Calls `visit` with the number of each line that a small range touches, and with its bits there.
  template <class Visit>
  static void for_each_line(Range range, Visit visit);

  // The index of the line's entry, or of the empty one where it belongs.
  size_t probe(int pe, uintptr_t number) const noexcept;

  uint64_t epoch_ = 1;
  size_t used_ = 0;
  std::vector<Hulls> hulls_;
  std::array<Line, size_t{1} << kTableBits> lines_{};
};

}  // namespace pgas::caf
