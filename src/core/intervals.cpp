#include "core/intervals.hpp"

namespace pgas {

void Intervals::add(Interval added) {
  if (added.size() == 0) return;
  auto it = ends_.lower_bound(added.start);
  if (it != ends_.end() && it->second <= added.start && it->first >= added.end) return;
  for (; it != ends_.end() && it->second <= added.end; it = ends_.erase(it)) {
    added = {std::min(added.start, it->second), std::max(added.end, it->first)};
    size_ -= it->first - it->second;
  }
  ends_.emplace_hint(it, added.end, added.start);
  size_ += added.size();
}

size_t Intervals::remove(Interval removed) {
  const size_t before = size_;
  for (auto it = ends_.upper_bound(removed.start);
       removed.size() != 0 && it != ends_.end() && it->second < removed.end;) {
    const Interval old{it->second, it->first};
    size_ -= old.within(removed).size();
    if (old.start < removed.start) ends_.emplace_hint(it, removed.start, old.start);
    if (old.end > removed.end) {
      it->second = removed.end;
      break;
    }
    it = ends_.erase(it);
  }
  return before - size_;
}

std::vector<Interval> Intervals::parts_within(Interval range) const {
  std::vector<Interval> parts;
  for_each_within(range, [&](Interval part) { parts.push_back(part); });
  return parts;
}

std::vector<Interval> Intervals::gaps_within(Interval range) const {
  std::vector<Interval> gaps;
  size_t next = range.start;
  for_each_within(range, [&](Interval part) {
    if (next < part.start) gaps.push_back({next, part.start});
    next = part.end;
  });
  if (next < range.end) gaps.push_back({next, range.end});
  return gaps;
}

}  // namespace pgas
