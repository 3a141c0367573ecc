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
      addresses_(config.addresses),
      registrar_(config.registrar),
      budget_(config.budget),
      pinned_(config.registrar.pins_memory()),
      allocator_(config.memory.size(), this),
      pages_(config.memory, !pinned_, config.budget, config.cpus, config.on_return) {}

size_t Arena::alignment_for(size_t bytes) noexcept {
  return bytes < kCacheLine ? alignof(std::max_align_t) : kCacheLine;
}

bool Arena::provide(size_t end) {
  size_t extent = extent_;
  while (extent < end) extent += chunk_at(extent).size();
  if (const size_t cost = cost_with(extent); budget_ != nullptr && cost > charged_) {
    if (!budget_->try_charge(cost - charged_)) return false;
    charged_ = cost;
  }
  for (; registered_ < extent; registered_ += chunk_at(registered_).size()) {
    if (!registrar_.register_memory({segment_, registered_}, chunk_at(registered_))) return false;
  }
  return true;
}

void Arena::settle(bool wanted) {
  if (wanted && registered_ > extent_) {
    include_in_core_dumps(memory_.subspan(extent_, registered_ - extent_), true);
    extent_ = registered_;
    addresses_.resize(segment_, extent_);
  }
  for (size_t offset = extent_; offset < registered_; offset += chunk_at(offset).size()) {
    registrar_.unregister_memory({segment_, offset});
    discard_pages(chunk_at(offset));  // Registering has made them resident.
  }
  registered_ = extent_;
  provided_ = occupied_;
  if (const size_t cost = cost_with(extent_); cost < charged_) {
    budget_->refund(std::exchange(charged_, cost) - cost);
  }
}

void Arena::taken(Interval bytes, Interval gap) {
  const Interval pages = whole_pages_of(gap, bytes);
  if (pages.size() == 0) return;
  occupied_ += pages.size();
  pages_.occupy(pages);
}

void Arena::given_back(Interval bytes, Interval gap) {
  vacated_ = whole_pages_of(gap, bytes);
  occupied_ -= vacated_.size();
}

// The huge pages that lie wholly in `gap`, and have some part of `bytes`.
Interval Arena::whole_pages_of(Interval gap, Interval bytes) const noexcept {
  const size_t end = gap.end == memory_.size() ? SIZE_MAX : round_down(gap.end, kHugePage);
  return Interval{std::max(kExempt, round_up(gap.start, kHugePage)), end}.within(
      {round_down(bytes.start, kHugePage), round_up(bytes.end, kHugePage)});
}

// Chunks double, so the network has few to register and a small job pins little.
std::span<std::byte> Arena::chunk_at(size_t offset) const noexcept {
  const std::span rest = memory_.subspan(offset);
  return rest.first(std::min(std::clamp(offset, kFirstChunk, kLargestChunk), rest.size()));
}

// An adapter keeps all that is registered resident, whether or not it holds a block.
size_t Arena::cost_with(size_t extent) const noexcept {
  return pinned_ ? extent - std::min(extent, kExempt) : occupied_;
}

}  // namespace pgas
