#pragma once

#include "coll/group.hpp"
#include "coll/kernels.hpp"

namespace pgas::coll {

// Whose elements go into a member's result. A span of nobody gives zeros.
enum class Span { kAll, kUpToSelf, kBeforeSelf };

inline int ranks_in(Span span, const Group& group) noexcept {
  return span == Span::kAll ? group.size() : group.rank() + (span == Span::kUpToSelf ? 1 : 0);
}

// Combines what the lowest `ranks` gave to the board's latest exchange.
void combine_notes(std::byte* dest, const ShmSlots& board, int ranks, size_t count,
                   const Kernel& kernel);

// Reductions and scans. `dest` is `source` or does not overlap it. Elements are always combined
// in an order that depends only on the layout, so floating-point results have the same bits on
// every PE, in every run.
void reduce(Group& group, Location dest, Location source, size_t count, const Kernel& kernel,
            Span span);

}  // namespace pgas::coll
