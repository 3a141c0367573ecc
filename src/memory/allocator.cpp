#include "memory/allocator.hpp"

#include "core/bytes.hpp"

namespace pgas {
namespace {

// Gaps that are large enough but wrongly aligned could be many, so give up on them early.
constexpr int kMisfitsToTry = 8;

}  // namespace

Allocator::Allocator(size_t capacity, Observer* observer, size_t origin)
    : origin_(origin), capacity_(round_down(capacity, kGrain)), observer_(observer) {
  add_gap({origin_, capacity_});
}

std::optional<size_t> Allocator::allocate(size_t bytes, size_t alignment) {
  if (bytes > capacity_) return std::nullopt;
  bytes = round_up(bytes, kGrain);
  int misfits = 0;
  for (auto gap = gaps_by_size_.lower_bound({bytes, 0}); gap != gaps_by_size_.end();) {
    const auto [size, start] = *gap;
    const size_t offset = origin_ + round_up(start - origin_, alignment);
    if (offset - start <= size - bytes) {
      carve(gaps_.find(start + size), {offset, offset + bytes});
      blocks_.emplace(offset, bytes);
      return offset;
    }
    ++gap;
    if (++misfits == kMisfitsToTry) {
      const auto sure_fit = gaps_by_size_.lower_bound({bytes + alignment, 0});
      if (sure_fit != gaps_by_size_.end()) gap = sure_fit;
    }
  }
  return std::nullopt;
}

std::optional<size_t> Allocator::size_of(size_t offset) const {
  const auto block = blocks_.find(offset);
  return block == blocks_.end() ? std::nullopt : std::optional(block->second);
}

void Allocator::release(size_t offset) {
  give_back({offset, offset + blocks_.extract(offset).mapped()});
}

bool Allocator::resize(size_t offset, size_t bytes) {
  if (bytes > capacity_) return false;
  bytes = round_up(bytes, kGrain);
  size_t& size = blocks_.at(offset);
  if (bytes <= size) {
    give_back({offset + bytes, offset + size});
  } else {
    const auto gap = gaps_.lower_bound(offset + bytes);
    if (gap == gaps_.end() || gap->second != offset + size) return false;
    carve(gap, {offset + size, offset + bytes});
  }
  size = bytes;
  return true;
}

void Allocator::carve(Gaps::iterator gap, Interval bytes) {
  const auto [end, start] = *gap;
  change_gap(gap, {bytes.end, end});
  add_gap({start, bytes.start});
  if (observer_ != nullptr) observer_->taken(bytes, {start, end});
}

void Allocator::give_back(Interval freed) {
  if (freed.size() == 0) return;
  const auto after = gaps_.upper_bound(freed.end);
  const auto before = after == gaps_.begin() ? gaps_.end() : std::prev(after);
  const bool joins_after = after != gaps_.end() && after->second == freed.end;
  const bool joins_before = before != gaps_.end() && before->first == freed.start;
  const Interval gap{joins_before ? before->second : freed.start,
                     joins_after ? after->first : freed.end};
  if (joins_after) {
    if (joins_before) change_gap(before, {});
    change_gap(after, gap);
  } else {
    joins_before ? change_gap(before, gap) : add_gap(gap);
  }
  if (observer_ != nullptr) observer_->given_back(freed, gap);
}

void Allocator::add_gap(Interval gap) {
  if (gap.size() == 0) return;
  gaps_.emplace(gap.end, gap.start);
  gaps_by_size_.emplace(gap.size(), gap.start);
}

// Reuses the gap's tree nodes, unless the gap becomes empty.
void Allocator::change_gap(Gaps::iterator gap, Interval changed) {
  const auto [end, start] = *gap;
  auto by_size = gaps_by_size_.extract({end - start, start});
  if (changed.size() == 0) {
    gaps_.erase(gap);
    return;
  }
  by_size.value() = {changed.size(), changed.start};
  gaps_by_size_.insert(std::move(by_size));
  gap->second = changed.start;
  if (changed.end == end) return;
  auto by_end = gaps_.extract(gap);
  by_end.key() = changed.end;
  gaps_.insert(std::move(by_end));
}

}  // namespace pgas
