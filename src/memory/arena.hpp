#pragma once

#include <functional>
#include <optional>
#include <span>

#include "memory/address_map.hpp"
#include "memory/allocator.hpp"
#include "memory/memory_budget.hpp"
#include "memory/page_cache.hpp"
#include "memory/pinned_pages.hpp"

namespace pgas {

// One PE's part of a heap: its blocks, how far it is open to other PEs, and what it costs.
// It is for one thread at a time.
//
// A change has two steps, so that PEs can run an allreduce in between. First the allocator places a
// block, and the same calls give the same places on every PE. Then provide() finds the memory for
// it, which may fail on one PE alone.
class Arena final : Allocator::Observer {
 public:
  struct Config {
    Segment segment;
    std::span<std::byte> memory;  // All that it may grow to.
    AddressMap& addresses;
    Registrar& registrar;
    const MemoryBudget* budget;  // Null if it has no limit but its size.
    const cpu_set_t& cpus;
    PageCache::OnReturn on_return;
    bool huge_pages;    // For what is pinned.
    size_t origin = 0;  // The bytes before it are open to other PEs, but are not the arena's.
  };

  explicit Arena(const Config& config);

  // The least alignment that a block gets.
  static size_t alignment_for(size_t bytes) noexcept;

  Allocator& blocks() noexcept { return allocator_; }
  PageCache& pages() noexcept { return pages_; }
  std::byte* at(size_t offset) const noexcept { return &memory_[offset]; }
  size_t extent() const noexcept { return extent_; }

  // Whether the block just placed, which ends at `end`, needs provide(). All PEs agree on this,
  // unless memory is pinned.
  bool lacks_memory(size_t end) const noexcept {
    return end > extent_ || occupied_ > provided_ || (pinned_ && pinned_->lacks_pages());
  }

  // Returns false if the budget or the network refuses. Either way, settle() must follow.
  bool provide(size_t end);

  // Follows any change. It keeps what provide() has found if that is `wanted`, and refunds all that
  // no block needs.
  void settle(bool wanted = false);

  // Follows any change, once no PE uses the bytes that it has freed.
  void return_pages();

 private:
  void taken(Interval bytes, Interval gap) override;
  void given_back(Interval bytes, Interval gap) override;
  Interval whole_pages_of(Interval gap, Interval bytes) const noexcept;
  size_t cost() const noexcept;

  Segment segment_;
  std::span<std::byte> memory_;
  size_t origin_;
  AddressMap& addresses_;
  const MemoryBudget* budget_;
  std::optional<PinnedPages> pinned_;
  Allocator allocator_;
  PageCache pages_;

  size_t extent_ = 0;       // Open to other PEs.
  size_t next_extent_ = 0;  // Exceeds `extent_` only between provide() and settle().
  size_t occupied_ = 0;     // The bytes of the huge pages that hold some part of a block.
  size_t provided_ = 0;     // `occupied_` at the last settle().
  size_t charged_ = 0;
  Interval vacated_{};
};

}  // namespace pgas
