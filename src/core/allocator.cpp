#include "core/allocator.hpp"

#include "core/bytes.hpp"

namespace pgas {
namespace {

// Sizes are rounded up to this, so that no gap is too small or too odd for every request.
constexpr size_t kGrain = 16;

// Gaps that are large enough but wrongly aligned could be many, so give up on them early.
constexpr int kMisfitsToTry = 8;

}  // namespace

Allocator::Allocator(size_t capacity, Observer* observer)
    : capacity_(round_down(capacity, kGrain)), observer_(observer) {
  add_gap(0, capacity_);
}

std::optional<size_t> Allocator::allocate(size_t bytes, size_t alignment) {
  if (bytes > capacity_) return std::nullopt;
  bytes = round_up(bytes, kGrain);
  int misfits = 0;
  for (auto gap = gaps_by_size_.lower_bound({bytes, 0}); gap != gaps_by_size_.end();) {
    const auto [size, start] = *gap;
    const size_t offset = round_up(start, alignment);
    if (offset - start <= size - bytes) {
      carve(gaps_.find(start), offset, bytes);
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

void Allocator::release(size_t offset) { give_back(offset, blocks_.extract(offset).mapped()); }

bool Allocator::resize(size_t offset, size_t bytes) {
  if (bytes > capacity_) return false;
  bytes = round_up(bytes, kGrain);
  size_t& size = blocks_.at(offset);
  if (bytes <= size) {
    give_back(offset + bytes, size - bytes);
  } else {
    const auto gap = gaps_.find(offset + size);
    if (gap == gaps_.end() || gap->second < bytes - size) return false;
    carve(gap, offset + size, bytes - size);
  }
  size = bytes;
  return true;
}

void Allocator::carve(Ranges::iterator gap, size_t offset, size_t bytes) {
  const auto [start, size] = *gap;
  change_gap(gap, offset + bytes, start + size - (offset + bytes));
  add_gap(start, offset - start);
  if (observer_ != nullptr) observer_->taken({offset, offset + bytes}, {start, start + size});
}

void Allocator::give_back(size_t offset, size_t bytes) {
  if (bytes == 0) return;
  const Interval freed{offset, offset + bytes};
  const auto after = gaps_.lower_bound(offset);
  const auto before = after == gaps_.begin() ? gaps_.end() : std::prev(after);
  const bool joins_after = after != gaps_.end() && after->first == offset + bytes;
  const bool joins_before = before != gaps_.end() && before->first + before->second == offset;
  if (joins_after) bytes += after->second;
  const Interval gap{joins_before ? before->first : offset, offset + bytes};
  if (joins_before) {
    if (joins_after) change_gap(after, 0, 0);
    change_gap(before, before->first, before->second + bytes);
  } else {
    joins_after ? change_gap(after, offset, bytes) : add_gap(offset, bytes);
  }
  if (observer_ != nullptr) observer_->given_back(freed, gap);
}

void Allocator::add_gap(size_t offset, size_t bytes) {
  if (bytes == 0) return;
  gaps_.emplace(offset, bytes);
  gaps_by_size_.emplace(bytes, offset);
}

// It keeps its nodes, unless it becomes empty.
void Allocator::change_gap(Ranges::iterator gap, size_t offset, size_t bytes) {
  auto by_size = gaps_by_size_.extract({gap->second, gap->first});
  auto by_offset = gaps_.extract(gap);
  if (bytes == 0) return;
  by_size.value() = {bytes, offset};
  by_offset.key() = offset;
  by_offset.mapped() = bytes;
  gaps_by_size_.insert(std::move(by_size));
  gaps_.insert(std::move(by_offset));
}

}  // namespace pgas
