#pragma once

#include "coll/group.hpp"

namespace pgas::coll {

// A scan gives each member the result of the ranks up to its own, or before its own. The exclusive
// scan gives rank 0 zeros.
enum class Scan : uint8_t { kNo, kInclusive, kExclusive };

// Reductions and scans of symmetric memory, with an operator that commutes. `dest` is `source` or
// does not overlap it. The order in which elements are combined depends only on the group and its
// nodes, so floating-point results have the same bits on every PE, in every run.
void reduce(Group& group, Location dest, Location source, size_t count, const Operator& op,
            Scan scan);

}  // namespace pgas::coll
