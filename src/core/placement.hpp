#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/pe_set.hpp"

namespace pgas {

// Which PEs share a node. A node is a run of evenly spaced PEs of one host, so that it can be a
// team. Blocks and round robin both make each host one node.
class Placement {
 public:
  // The nodes of a host whose PEs are `host_pes`, in ascending order.
  static std::vector<PeSet> nodes_of(std::span<const int> host_pes, int most_pes_per_node);

  // Every node has the shape of PE 0's node, as far as there are PEs. This needs no table.
  static Placement repeating(const PeSet& first_node, int n_pes) noexcept;

  // Any other placement. `host_of` gives the same name for the PEs of one host.
  static Placement irregular(int n_pes, int most_pes_per_node,
                             const std::function<std::string(int pe)>& host_of);

  int n_pes() const noexcept { return n_pes_; }
  int largest_node() const noexcept { return largest_node_; }

  // A node is identified by its lowest PE.
  int node_of(int pe) const noexcept;
  PeSet neighbours_of(int pe) const noexcept;

  // Nodes are numbered in the order of their lowest PEs.
  int n_nodes() const noexcept;
  int node_number(int pe) const noexcept;
  int lowest_pe_of(int node_number) const noexcept;

  // Whether each node's PEs have consecutive numbers.
  bool in_blocks() const noexcept { return in_blocks_; }

  // The lowest PE of each node, if those are evenly spaced.
  std::optional<PeSet> lowest_pes() const noexcept;

 private:
  Placement() = default;

  int n_pes_ = 0;
  int largest_node_ = 1;
  bool in_blocks_ = true;
  PeSet pattern_;
  std::vector<PeSet> table_;  // Each PE's node, if there is no pattern.
  std::vector<int> lowest_;   // Each node's lowest PE, likewise.
};

}  // namespace pgas
