#pragma once

#include <cstddef>

#include "core/placement.hpp"

namespace pgas::net {

// Decides which peers get a connection of their own, in a job that is too large for all to.
//
// The job is a grid, with a row for each node and a column for each rank on a node. A PE may always
// connect along its row and its column, and those two steps lead to any PE. The connections that
// are left over go to the first peers that the program uses, and then to the busiest. None is ever
// closed.
class ConnectionBudget {
 public:
  // Why a peer should have a connection.
  enum class Claim : uint8_t {
    kNone,      // A message from it or to it has to travel somehow.
    kFirstUse,  // Such claims may take half of what is left over.
    kStrong,    // It has had much traffic, or has itself decided to connect.
  };

  // `limit` is for one worker of `pe`.
  ConnectionBudget(const Placement& placement, int pe, size_t limit) noexcept;

  // The limit that leaves some of an adapter's connections to its other users, such as an MPI.
  static size_t share_of(size_t adapter_limit, size_t workers_on_host) noexcept {
    return (adapter_limit - adapter_limit / 16) / workers_on_host;
  }

  // Whether every PE can have a connection, and this PE one to itself, which has two ends.
  static bool covers_all(int n_pes, size_t limit) noexcept {
    return static_cast<size_t>(n_pes) < limit;
  }

  // The PE in this PE's column on the node of `pe`. So the PEs of a node spread the work.
  int gateway_to(int pe) const noexcept { return gateway(pe_, pe); }

  // Returns whether `pe` may have a connection, and if so counts it.
  bool try_take(int pe, Claim claim) noexcept;
  // For a connection that was counted, and that its peer has refused.
  void give_back(int pe) noexcept { taken_ -= is_always_connected(pe) ? 0 : 1; }

 private:
  int gateway(int from, int to) const noexcept;
  bool is_always_connected(int pe) const noexcept;

  const Placement& placement_;
  int pe_;
  bool covers_all_;
  size_t spare_;
  size_t taken_ = 0;
};

}  // namespace pgas::net
