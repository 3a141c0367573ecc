#include "caf/pending_puts.hpp"

namespace pgas::caf {

template <class Visit>
void PendingPuts::for_each_line(Range range, Visit visit) {
  for (uintptr_t at = range.begin; at < range.end;) {
    const size_t first = at % kLineBytes;
    const size_t count = std::min(range.end - at, kLineBytes - first);
    visit(at / kLineBytes, ~uint64_t{0} >> (kLineBytes - count) << first);
    at += count;
  }
}

size_t PendingPuts::probe(int pe, uintptr_t number) const noexcept {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;  // Fibonacci hashing.
  size_t index = (number + (static_cast<uint64_t>(pe) << 40)) * kGoldenRatio >> (64 - kTableBits);
  while (lines_[index].epoch == epoch_ &&
         (lines_[index].number != number || lines_[index].pe != pe)) {
    index = (index + 1) % lines_.size();
  }
  return index;
}

bool PendingPuts::overlaps(int pe, Range range) const noexcept {
  const Hulls& hulls = hulls_[static_cast<size_t>(pe)];
  if (hulls.epoch != epoch_ || !hulls.all.overlaps(range)) return false;
  if (range.size() > kLineBytes || hulls.large.overlaps(range)) return true;
  bool found = false;
  for_each_line(range, [&](uintptr_t number, uint64_t bits) {
    const Line& line = lines_[probe(pe, number)];
    found |= line.epoch == epoch_ && (line.written & bits) != 0;
  });
  return found;
}

void PendingPuts::add(int pe, Range range) noexcept {
  Hulls& hulls = hulls_[static_cast<size_t>(pe)];
  if (hulls.epoch != epoch_) hulls = {epoch_, {}, {}};
  hulls.all.include(range);
  if (range.size() > kLineBytes) return hulls.large.include(range);
  for_each_line(range, [&](uintptr_t number, uint64_t bits) {
    Line& line = lines_[probe(pe, number)];
    if (line.epoch != epoch_) {
      line = {epoch_, number, 0, pe};
      ++used_;
    }
    line.written |= bits;
  });
}

}  // namespace pgas::caf
