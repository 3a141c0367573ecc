#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

namespace pgas {

// The offsets from `start` up to `end`. The interval is empty unless start < end.
struct Interval {
  size_t start;
  size_t end;

  size_t size() const noexcept { return start < end ? end - start : 0; }
  Interval within(Interval other) const noexcept {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
};

// A set of offsets, kept as intervals that do not touch.
class Intervals {
 public:
  size_t size() const noexcept { return size_; }

  void add(Interval added);
  // Returns how many of the offsets in `removed` were in the set.
  size_t remove(Interval removed);

  // Gives `visit` each part of `range` that is in the set.
  template <class Visit>
  void for_each_within(Interval range, Visit visit) const {
    for (auto it = ends_.upper_bound(range.start); it != ends_.end() && it->second < range.end;
         ++it) {
      visit(range.within({it->second, it->first}));
    }
  }

  // The parts of `range` that are in the set, and those that are not.
  std::vector<Interval> parts_within(Interval range) const;
  std::vector<Interval> gaps_within(Interval range) const;

 private:
  std::map<size_t, size_t> ends_;  // From each interval's end to its start.
  size_t size_ = 0;
};

}  // namespace pgas
