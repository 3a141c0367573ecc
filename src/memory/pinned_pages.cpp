#include "memory/pinned_pages.hpp"

#include <algorithm>
#include <functional>

#include "core/os/mapping.hpp"

namespace pgas {
namespace {

constexpr size_t kLargestRegion = kGiB;

// A smaller gap between blocks stays pinned, as cutting it out would cost one more region.
constexpr size_t kLeastHole = 256 * kKiB;

constexpr Interval kEverything{0, SIZE_MAX};

Interval pages_within(Interval bytes, size_t page) {
  return {round_up(bytes.start, page), round_down(bytes.end, page)};
}

}  // namespace

Interval PinnedPages::pages_touched_by(Interval bytes, size_t page) const noexcept {
  return {round_down(bytes.start, page), std::min(round_up(bytes.end, page), memory_.size())};
}

void PinnedPages::taken(Interval bytes, Interval gap) {
  needed_ = pages_touched_by(bytes, page_size());
  idle_.remove(needed_);
  wanted_ = {};
  if (!pinned_.gaps_within(needed_).empty()) {
    // Growing by a share keeps the regions few, however small the blocks are.
    const size_t ahead = round_down(live_ / 32, kHugePage);
    wanted_ = pages_touched_by({bytes.start, bytes.end + ahead}, kHugePage)
                  .within(pages_touched_by(gap, page_size()));
  }
  live_ += bytes.size();
}

void PinnedPages::given_back(Interval bytes, Interval gap) {
  live_ -= bytes.size();
  wanted_ = {};
  if (gap.size() < kLeastHole) return;
  pinned_.for_each_within(pages_within(gap, page_size()), [&](Interval part) { idle_.add(part); });
}

bool PinnedPages::pin() {
  if (!lacks_pages()) return true;
  for (Interval rest : pinned_.gaps_within(std::exchange(wanted_, {}))) {
    while (rest.size() != 0) {
      const Interval region =
          rest.within({rest.start, round_down(rest.start + kLargestRegion, kHugePage)});
      // The kernel cannot move pages that are pinned.
      if (const Interval huge = pages_within(region, kHugePage); huge_pages_ && huge.size() != 0) {
        fill_with_huge_pages(memory_.subspan(huge.start, huge.size()));
      }
      const std::span pages = memory_.subspan(region.start, region.size());
      if (!registrar_.register_memory({segment_, region.start}, pages)) {
        discard_pages(pages);
        return false;
      }
      regions_.emplace(region.end, region.start);
      pinned_.add(region);
      idle_.add(region);
      idle_.remove(needed_);
      rest.start = region.end;
    }
  }
  return true;
}

// It goes well below the allowance, so that the next calls need not. The largest holes go first,
// and whole huge pages before parts of them.
std::vector<Interval> PinnedPages::unpin_excess() {
  if (idle_.size() <= allowance(live_)) return {};
  Intervals holes;
  Intervals staying = idle_;
  for (const size_t page : {kHugePage, page_size()}) {
    std::vector<Interval> largest_first = staying.parts_within(kEverything);
    std::ranges::sort(largest_first, std::greater(), &Interval::size);
    for (const Interval& idle : largest_first) {
      const Interval hole = pages_within(idle, page);
      if (hole.size() == 0 || staying.size() <= allowance(live_) / 2) continue;
      holes.add(hole);
      staying.remove(hole);
    }
  }
  cut_out(holes);

  std::vector<Interval> unpinned;
  holes.for_each_within(kEverything, [&](Interval hole) {
    for (const Interval& gap : pinned_.gaps_within(pages_touched_by(hole, kHugePage))) {
      if (const Interval pages = pages_within(gap, kHugePage); pages.size() != 0) {
        unpinned.push_back(pages);
      }
    }
  });
  return unpinned;
}

void PinnedPages::cut_out(const Intervals& holes) {
  std::map<size_t, size_t> affected;
  holes.for_each_within(kEverything, [&](Interval hole) {
    for (auto it = regions_.upper_bound(hole.start); it != regions_.end() && it->second < hole.end;
         ++it) {
      affected.insert(*it);
    }
  });
  for (const auto& [end, start] : affected) {
    const std::vector<Interval> parts = holes.gaps_within({start, end});
    if (!registrar_.shrink_region({segment_, start}, parts)) continue;
    regions_.erase(end);
    for (const Interval& part : parts) regions_.emplace(part.end, part.start);
    holes.for_each_within({start, end}, [&](Interval hole) {
      pinned_.remove(hole);
      idle_.remove(hole);
    });
  }
}

}  // namespace pgas
