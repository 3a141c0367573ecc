// The collectives that move data. Each member fills its own `dest` by reading the others' sources.
#pragma once

#include <functional>
#include <optional>

#include "coll/group.hpp"

namespace pgas::coll {

// In an active set, a member with no `dest` gets nothing. `root` is a rank.
void broadcast(Group& group, std::optional<Location> dest, Location source, size_t bytes, int root);

// Every member gives the same number of bytes.
void allgather(Group& group, Location dest, Location source, size_t bytes);

// Members give different numbers of bytes, so `dest` is asked for once their total is known. One
// that gives nothing may have no valid `source`, which is why each publishes its own.
using DestForTotal = std::function<Location(size_t total_bytes)>;
void allgatherv(Group& group, const DestForTotal& dest, Location source, size_t bytes);

// `bytes` go from each member to each.
void all_to_all(Group& group, Location dest, Location source, size_t bytes);

// The blocks of `shape` go from each member to each.
void all_to_all_strided(Group& group, Location dest, Location source, const Strides& shape);

}  // namespace pgas::coll
