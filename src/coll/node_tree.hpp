#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "coll/executor.hpp"

namespace pgas::coll {

// Synchronizes a group's members on one node with their leader. They form a tree within each
// socket, so that only one member of a socket talks to another socket. It carries no data, and so
// no result depends on its shape.
//
// Its memory is two counters on each member, which it finds zero and leaves zero.
class NodeTree {
 public:
  static constexpr size_t kSharedBytes = 2 * sizeof(uint32_t);

  NodeTree(const Setup& setup, Level node);

  // These two come in pairs. In between, the leader sees what all members have stored before, and
  // they wait. Afterwards they see what the leader has stored.
  void fan_in(Location counters) const;
  void fan_out(Location counters) const;

  void sync(Location counters) const;

 private:
  void add(int pe, Location counter) const;
  void take(Location counter, std::span<const int> from) const;

  Router& router_;
  std::optional<int> parent_;
  std::vector<int> children_;
  std::optional<int> only_other_;  // If there are just two members.
};

}  // namespace pgas::coll
