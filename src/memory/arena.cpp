#include "memory/arena.hpp"

#include <algorithm>

#include "core/os/mapping.hpp"

namespace pgas {
namespace {

constexpr size_t kFirstChunk = 4 * kMiB;
constexpr size_t kLargestChunk = kGiB;

// The first huge page is never charged or given back, which keeps small blocks cheap.
constexpr size_t kExempt = kHugePage;

}  // namespace

Arena::Arena(const Config& config)
    : segment_(config.segment),
      memory_(config.memory),
      origin_(config.origin),
      addresses_(config.addresses),
      budget_(config.budget),
      allocator_(config.memory.size(), this, config.origin),
      pages_(config.memory, config.registrar.pins_memory(), config.budget, config.cpus,
             config.on_return) {
  if (config.registrar.pins_memory()) {
    pinned_.emplace(segment_, memory_, config.registrar, config.huge_pages);
  }
}

size_t Arena::alignment_for(size_t bytes) noexcept {
  return bytes < kCacheLine ? alignof(std::max_align_t) : kCacheLine;
}

// The extent doubles, so that it seldom changes.
bool Arena::provide(size_t end) {
  while (next_extent_ < end) {
    next_extent_ += std::min(std::clamp(next_extent_, kFirstChunk, kLargestChunk),
                             memory_.size() - next_extent_);
  }
  if (budget_ != nullptr && cost() > charged_) {
    if (!budget_->try_charge(cost() - charged_)) return false;
    charged_ = cost();
  }
  return !pinned_ || pinned_->pin();
}

void Arena::settle(bool wanted) {
  if (wanted && next_extent_ > extent_) {
    include_in_core_dumps(memory_.subspan(extent_, next_extent_ - extent_), true);
    extent_ = next_extent_;
    addresses_.resize(segment_, extent_);
  }
  next_extent_ = extent_;
  provided_ = occupied_;
  if (cost() < charged_) budget_->refund(std::exchange(charged_, cost()) - cost());
}

void Arena::return_pages() {
  const Interval vacated = std::exchange(vacated_, {});
  if (pinned_) {
    for (const Interval& pages : pinned_->unpin_excess()) pages_.vacate(pages);
  } else if (vacated.size() != 0) {
    pages_.vacate(vacated);
  }
}

void Arena::taken(Interval bytes, Interval gap) {
  if (pinned_) pinned_->taken(bytes, gap);
  const Interval pages = whole_pages_of(gap, bytes);
  if (pages.size() == 0) return;
  occupied_ += pages.size();
  pages_.occupy(pages);
}

void Arena::given_back(Interval bytes, Interval gap) {
  if (pinned_) pinned_->given_back(bytes, gap);
  vacated_ = whole_pages_of(gap, bytes);
  occupied_ -= vacated_.size();
}

// The huge pages that lie wholly in `gap`, and have some part of `bytes`.
Interval Arena::whole_pages_of(Interval gap, Interval bytes) const noexcept {
  const size_t end = gap.end == memory_.size() ? SIZE_MAX : round_down(gap.end, kHugePage);
  return Interval{std::max(origin_ + kExempt, round_up(gap.start, kHugePage)), end}.within(
      {round_down(bytes.start, kHugePage), round_up(bytes.end, kHugePage)});
}

// An adapter keeps all that is registered resident, whether or not it holds a block.
size_t Arena::cost() const noexcept {
  return occupied_ + (pinned_ && occupied_ != 0 ? PinnedPages::allowance(occupied_) : 0);
}

}  // namespace pgas
