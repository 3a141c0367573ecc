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
      on_growth_(std::move(on_growth)) {}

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

void SymmetricHeap::hand_out(size_t offset, size_t bytes, Contents contents) {
  pages().hand_out({offset, offset + with_gap(bytes)}, contents == Contents::kZero);
  debug::tell(&debug::Mode::allocated, offset, bytes);
}

void SymmetricHeap::take_back(size_t offset) {
  arena_.blocks().release(offset);
  debug::tell(&debug::Mode::released, offset);
}

void* SymmetricHeap::allocate(size_t bytes, size_t alignment, Contents contents) {
  debug::enter_quieting_collective("allocate", world_, debug::argument("size", bytes),
                                   debug::argument("alignment", alignment));
  const std::optional<size_t> offset = place(bytes, alignment);
  if (!offset) {
    world_.barrier();
    return nullptr;
  }
  const auto prepare = [&] { hand_out(*offset, bytes, contents); };
  return complete(*offset + with_gap(bytes), prepare, [&] { take_back(*offset); })
             ? arena_.at(*offset)
             : nullptr;
}

void* SymmetricHeap::reallocate(void* block, size_t bytes) {
  const size_t offset = offset_of(block);
  const size_t old_bytes = *arena_.blocks().size_of(offset) - gap_;
  debug::enter_quieting_collective("reallocate", world_, debug::argument("ptr at offset", offset),
                                   debug::argument("size", bytes));
  world_.barrier();
  if (arena_.blocks().resize(offset, with_gap(bytes))) {
    const auto undo = [&] {
      arena_.blocks().resize(offset, with_gap(old_bytes));
      hand_out(offset, old_bytes);
    };
    return complete(
               offset + with_gap(bytes), [&] { hand_out(offset, bytes); }, undo)
               ? block
               : nullptr;
  }

  // A block with hints keeps a cache line of its own.
  const std::optional<size_t> moved = place(bytes, offset % kCacheLine == 0 ? kCacheLine : 1);
  if (!moved) return nullptr;
  const auto copy = [&] {
    hand_out(*moved, bytes);
    std::memcpy(arena_.at(*moved), block, old_bytes);
  };
  if (!complete(*moved + with_gap(bytes), copy, [&] { take_back(*moved); })) return nullptr;
  take_back(offset);
  settle_together();
  return arena_.at(*moved);
}

void SymmetricHeap::release(void* block) {
  const size_t offset = offset_of(block);
  debug::enter_quieting_collective("free", world_, debug::argument("ptr at offset", offset));
  arena_.blocks().release(offset);
  settle_together();
  debug::tell(&debug::Mode::released, offset);
}

std::optional<size_t> SymmetricHeap::place(size_t bytes, size_t alignment) {
  if (alignment > max_alignment_) return std::nullopt;
  return arena_.blocks().allocate(with_gap(bytes),
                                  std::max(alignment, Arena::alignment_for(bytes)));
}

std::optional<size_t> SymmetricHeap::find(const void* address) const {
  const auto where = world_.router().addresses().find(address, 1, Access::kWrite);
  return where && where->segment == Segment::kHeap ? std::optional(where->offset) : std::nullopt;
}

bool SymmetricHeap::is_live(const void* block) {
  const std::optional<size_t> offset = find(block);
  return offset && arena_.blocks().size_of(*offset);
}

size_t SymmetricHeap::offset_of(const void* block) {
  const std::optional<size_t> offset = find(block);
  if (!offset) throw Error("ptr {} is not in the symmetric heap", block);
  if (!arena_.blocks().size_of(*offset)) {
    throw Error("ptr {} is not the start of a live block; it may have been freed already", block);
  }
  return *offset;
}

}  // namespace pgas
