#include "runtime/inline_map.hpp"

#include <pgas/detail/inline_map.h>

#include <atomic>

pgas_inline_map pgas_inline_map_v1;

static_assert(sizeof(pgas_inline_map) == 2 * (16 + 256 * 16), "programs are built against it");

namespace pgas {
namespace {

void fill(pgas_inline_segment& shown, Segment segment, const AddressMap& addresses,
          const PeSet& node) noexcept {
  const std::span own = addresses.own(segment);
  shown.start = reinterpret_cast<uintptr_t>(own.data());
  // slot + 1 marks an empty slot, as no PE that maps to a slot has the next slot's number.
  for (int slot = 0; slot < PGAS_INLINE_PEERS; ++slot) shown.peers[slot] = {slot + 1, slot + 1, 0};
  for (int rank = 0; rank < node.size; ++rank) {
    const int pe = node.pe(rank);
    const std::byte* theirs = addresses.direct({segment, 0}, pe);
    if (theirs == nullptr) continue;
    shown.peers[pe % PGAS_INLINE_PEERS] = {pe,
                                           addresses.cpu_may_update(sizeof(uint64_t)) ? pe : pe + 1,
                                           reinterpret_cast<uintptr_t>(theirs) - shown.start};
  }
  std::atomic_ref(shown.bytes).store(own.size());
}

}  // namespace

InlineMap::InlineMap(const AddressMap& addresses, const PeSet& node) noexcept {
  fill(pgas_inline_map_v1.heap, Segment::kHeap, addresses, node);
  fill(pgas_inline_map_v1.globals, Segment::kGlobals, addresses, node);
}

void InlineMap::resize_heap(size_t bytes) noexcept {
  std::atomic_ref(pgas_inline_map_v1.heap.bytes).store(bytes);
}

void InlineMap::close() noexcept {
  resize_heap(0);
  std::atomic_ref(pgas_inline_map_v1.globals.bytes).store(0);
}

}  // namespace pgas
