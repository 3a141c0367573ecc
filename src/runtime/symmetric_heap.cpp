#include "runtime/symmetric_heap.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "debug/modes.hpp"

namespace pgas {

SymmetricHeap::SymmetricHeap(const Arena::Config& config, size_t max_alignment, coll::Team& world,
                             OnGrowth on_growth)
    : arena_(config),
      max_alignment_(max_alignment),
      world_(world),
      on_growth_(std::move(on_growth)) {
  if (MemoryChecker::is_present()) checker_.emplace(config.memory);
  // Pinning the quarantine could use up what `ulimit -l` leaves for the heap.
  if (config.origin == 0 ||
      world.allreduce_max({config.registrar.pins_memory() ? 1 : 0, 0, 0})[0] != 0) {
    return;
  }
  quarantine_.emplace();
  if (checker_) checker_->forbid({0, config.origin});
}

// Provides for a block just placed, which ends at `end`, and is the call's closing barrier. Each PE
// calls `prepare` before any other can reach the block, and `undo` if some PE has no memory for it.
template <class Prepare, class Undo>
bool SymmetricHeap::complete(size_t end, Prepare prepare, Undo undo) {
  // PEs may differ in what they have pinned.
  if (!arena_.lacks_memory(end) && !world_.router().has_network()) {
    prepare();
    settle_together();
    return true;
  }
  if (!arena_.lacks_memory(end)) arena_.settle();  // A refund comes before the vote.
  const size_t old_extent = arena_.extent();
  const bool provided = arena_.provide(end);
  if (provided) prepare();
  world_.router().flush();
  if (world_.allreduce_max({provided ? 0 : 1, 0, 0})[0] != 0) {
    undo();
    settle_together();
    return false;
  }
  arena_.settle(/*wanted=*/true);
  arena_.return_pages();
  on_growth_(arena_.extent());
  if (arena_.extent() != old_extent) world_.sync();  // Until all have opened their new memory.
  return true;
}

// Refunds come before the barrier, as a quick PE's next allocation may need them. Pages are
// returned after the barrier, as a slow PE may still be using them.
void SymmetricHeap::settle_together() {
  arena_.settle();
  world_.barrier();
  arena_.return_pages();
}

void SymmetricHeap::hand_out(Place block, size_t bytes, Contents contents) {
  const size_t red_zone = block.is_at_home() ? gap_ : Quarantine::kRedZone;
  const size_t end = block.offset + bytes;
  if (checker_) checker_->allocated(block.offset, bytes, red_zone);
  pages().hand_out({block.offset, end}, contents == Contents::kZero);
  if (red_zone != 0) pages().hand_out({end, end + red_zone}, /*zeroed=*/false);
  debug::tell(&debug::Mode::allocated, block.offset, bytes);
}

void SymmetricHeap::take_back(Place block) {
  arena_.blocks().release(block.home);
  retire(block);
}

// For a block that no PE uses any more. It leaves the home as it is.
void SymmetricHeap::retire(Place block) {
  if (!block.is_at_home()) quarantine_->release(block.offset);
  if (checker_) checker_->released(block.offset);
  debug::tell(&debug::Mode::released, block.offset);
}

void* SymmetricHeap::allocate(size_t bytes, size_t alignment, Contents contents) {
  debug::enter_quieting_collective("allocate", world_, debug::argument("size", bytes),
                                   debug::argument("alignment", alignment));
  const std::optional<size_t> home = find_home(bytes, alignment);
  if (!home) {
    world_.barrier();
    return nullptr;
  }
  const Place block = place(*home, bytes, alignment);
  const auto prepare = [&] { hand_out(block, bytes, contents); };
  return complete(*home + with_gap(bytes), prepare, [&] { take_back(block); })
             ? arena_.at(block.offset)
             : nullptr;
}

void* SymmetricHeap::reallocate(void* block, size_t bytes) {
  const Place old = place_of(block);
  const size_t old_bytes = size_of(old);
  debug::enter_quieting_collective("reallocate", world_,
                                   debug::argument("ptr at offset", old.offset),
                                   debug::argument("size", bytes));
  world_.barrier();
  const bool keeps_home = arena_.blocks().resize(old.home, with_gap(bytes));
  // The quarantine leaves a block no room to grow.
  if (keeps_home && (old.is_at_home() || bytes <= old_bytes)) {
    return resize_in_place(old, old_bytes, bytes) ? block : nullptr;
  }

  // A block with hints keeps a cache line of its own.
  const size_t alignment = old.home % kCacheLine == 0 ? kCacheLine : 1;
  const std::optional<size_t> home = keeps_home ? old.home : find_home(bytes, alignment);
  if (!home) return nullptr;
  const Place moved = place(*home, bytes, alignment);
  const auto copy = [&] {
    hand_out(moved, bytes);
    std::memcpy(arena_.at(moved.offset), block, std::min(old_bytes, bytes));
  };
  const auto undo = [&] {
    if (!keeps_home) return take_back(moved);
    arena_.blocks().resize(old.home, with_gap(old_bytes));
    retire(moved);
  };
  if (!complete(*home + with_gap(bytes), copy, undo)) return nullptr;
  keeps_home ? retire(old) : take_back(old);
  settle_together();
  return arena_.at(moved.offset);
}

// The block's home has its new size already.
bool SymmetricHeap::resize_in_place(Place block, size_t old_bytes, size_t bytes) {
  const auto undo = [&] {
    arena_.blocks().resize(block.home, with_gap(old_bytes));
    hand_out(block, old_bytes);
  };
  const auto prepare = [&] { hand_out(block, bytes); };
  if (!complete(block.home + with_gap(bytes), prepare, undo)) return false;
  if (!block.is_at_home()) quarantine_->find(block.offset)->bytes = bytes;
  return true;
}

void SymmetricHeap::release(void* block) {
  const Place freed = place_of(block);
  debug::enter_quieting_collective("free", world_, debug::argument("ptr at offset", freed.offset));
  arena_.blocks().release(freed.home);
  settle_together();
  retire(freed);
}

std::optional<size_t> SymmetricHeap::find_home(size_t bytes, size_t alignment) {
  if (alignment > max_alignment_) return std::nullopt;
  return arena_.blocks().allocate(with_gap(bytes),
                                  std::max(alignment, Arena::alignment_for(bytes)));
}

SymmetricHeap::Place SymmetricHeap::place(size_t home, size_t bytes, size_t alignment) {
  if (!quarantine_) return {home, home};
  alignment = std::max(alignment, Arena::alignment_for(bytes));
  return {quarantine_->allocate({home, bytes}, alignment).value_or(home), home};
}

// The arena knows only a rounded size, and a checker would object to a copy of that much.
size_t SymmetricHeap::size_of(Place block) {
  if (!block.is_at_home()) return quarantine_->find(block.offset)->bytes;
  const auto exact = checker_ ? checker_->size_of(block.offset) : std::nullopt;
  return exact.value_or(*arena_.blocks().size_of(block.home) - gap_);
}

std::optional<size_t> SymmetricHeap::find(const void* address) const {
  const auto where = world_.router().addresses().find(address, 1, Access::kWrite);
  return where && where->segment == Segment::kHeap ? std::optional(where->offset) : std::nullopt;
}

std::optional<SymmetricHeap::Place> SymmetricHeap::live_block_at(size_t offset) {
  if (const Quarantine::Block* block = quarantine_ ? quarantine_->find(offset) : nullptr) {
    return Place{offset, block->home};
  }
  return arena_.blocks().size_of(offset) ? std::optional(Place{offset, offset}) : std::nullopt;
}

bool SymmetricHeap::is_live(const void* block) {
  const std::optional<size_t> offset = find(block);
  return offset && live_block_at(*offset);
}

SymmetricHeap::Place SymmetricHeap::place_of(const void* block) {
  const std::optional<size_t> offset = find(block);
  if (!offset) throw Error("ptr {} is not in the symmetric heap", block);
  if (const std::optional<Place> live = live_block_at(*offset)) return *live;
  throw Error("ptr {} is not the start of a live block; it may have been freed already", block);
}

}  // namespace pgas
