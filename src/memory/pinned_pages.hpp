#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/intervals.hpp"
#include "memory/registrar.hpp"

namespace pgas {

// Keeps a heap's blocks registered with an adapter that pins them, and little else.
//
// Some free pages stay registered too, so that most calls need no registration and peers need few
// keys. Those are *idle*. When there are too many, the regions that hold them are cut down.
class PinnedPages {
 public:
  PinnedPages(Segment segment, std::span<std::byte> memory, Registrar& registrar,
              bool huge_pages) noexcept
      : segment_(segment), memory_(memory), registrar_(registrar), huge_pages_(huge_pages) {}

  // The most idle bytes beside `live` ones. For a PE's two heaps together that is within an eighth,
  // or 8 MiB.
  static size_t allowance(size_t live) noexcept { return std::max(4 * kMiB, live / 16); }

  // As in Allocator::Observer.
  void taken(Interval bytes, Interval gap);
  void given_back(Interval bytes, Interval gap);

  // For the bytes that were taken last. pin() returns false if the adapter refuses.
  bool lacks_pages() const noexcept { return wanted_.size() != 0; }
  bool pin();

  // Returns whole huge pages that are no longer pinned, and whose keys no peer has.
  std::vector<Interval> unpin_excess();

 private:
  Interval pages_touched_by(Interval bytes, size_t page) const noexcept;
  void cut_out(const Intervals& holes);

  Segment segment_;
  std::span<std::byte> memory_;
  Registrar& registrar_;
  bool huge_pages_;

  std::map<size_t, size_t> regions_;  // From each one's end to its start.
  Intervals pinned_;
  Intervals idle_;
  size_t live_ = 0;
  Interval needed_{};  // The pages of the bytes that were taken last.
  Interval wanted_{};  // Those, and some free ones around them. Empty if nothing is missing.
};

}  // namespace pgas
