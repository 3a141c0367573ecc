#include "memory/quarantine.hpp"

namespace pgas {
namespace {

// The rest of the area is for freed blocks, which a full one would have to reuse at once.
constexpr size_t kMostLiveBytes = Quarantine::kBytes / 4 * 3;

// Bounds the allocator's tables.
constexpr size_t kMostHeld = 16'384;

}  // namespace

// The first block has a red zone before it too.
Quarantine::Quarantine() { allocator_.allocate(kRedZone, 1); }

std::optional<size_t> Quarantine::allocate(const Block& block, size_t alignment) {
  if (block.bytes > kLargestBlock || alignment > kHugePage ||
      live_bytes_ + block.bytes > kMostLiveBytes) {
    return std::nullopt;
  }
  for (;; held_.pop_front()) {
    const auto offset = held_.size() <= kMostHeld
                            ? allocator_.allocate(block.bytes + kRedZone, alignment)
                            : std::nullopt;
    if (offset) {
      live_.emplace(*offset, block);
      live_bytes_ += *allocator_.size_of(*offset);
    }
    if (offset || held_.empty()) return offset;
    allocator_.release(held_.front());
  }
}

Quarantine::Block* Quarantine::find(size_t offset) {
  const auto block = live_.find(offset);
  return block != live_.end() ? &block->second : nullptr;
}

void Quarantine::release(size_t offset) {
  live_.erase(offset);
  live_bytes_ -= *allocator_.size_of(offset);
  held_.push_back(offset);
}

}  // namespace pgas
