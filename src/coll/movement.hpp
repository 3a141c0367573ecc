// The collectives that move symmetric data.
#pragma once

#include <functional>
#include <optional>

#include "coll/group.hpp"

namespace pgas::coll {

// `root` is a rank. Only the root may have no `dest`.
void broadcast(Group& group, std::optional<Location> dest, Location source, size_t bytes, int root);

// Every member gives the same number of bytes.
void allgather(Group& group, Location dest, Location source, size_t bytes);

// Members give different numbers of bytes, so `dest` is asked for once their total is known. One
// that gives nothing may have no valid `source`, which is why each publishes its own.
using DestForTotal = std::function<Location(size_t total_bytes)>;
void allgatherv(Group& group, const DestForTotal& dest, Location source, size_t bytes);

// The blocks of `shape` go from each member to each.
void all_to_all(Group& group, Location dest, Location source, const Strides& shape);
inline void all_to_all(Group& group, Location dest, Location source, size_t bytes) {
  all_to_all(group, dest, source, Strides{bytes, 1, bytes, bytes});
}

}  // namespace pgas::coll
