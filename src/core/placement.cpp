#include "core/placement.hpp"

#include <algorithm>
#include <map>

namespace pgas {

std::vector<PeSet> Placement::nodes_of(std::span<const int> host_pes, int most_pes_per_node) {
  std::vector<PeSet> nodes;
  for (const int pe : host_pes) {
    PeSet* last = nodes.empty() || nodes.back().size == most_pes_per_node ? nullptr : &nodes.back();
    if (last != nullptr && last->size == 1) last->stride = pe - last->start;
    if (last != nullptr && last->pe(last->size) == pe) {
      ++last->size;
    } else {
      nodes.push_back({pe, 1, 1});
    }
  }
  return nodes;
}

Placement Placement::repeating(const PeSet& first_node, int n_pes) noexcept {
  Placement placement;
  placement.n_pes_ = n_pes;
  placement.in_blocks_ = first_node.stride == 1;
  placement.pattern_ = first_node;
  placement.largest_node_ = first_node.size;
  return placement;
}

Placement Placement::irregular(int n_pes, int most_pes_per_node,
                               const std::function<std::string(int pe)>& host_of) {
  std::map<std::string, std::vector<int>> hosts;
  for (int pe = 0; pe < n_pes; ++pe) hosts[host_of(pe)].push_back(pe);

  Placement placement;
  placement.n_pes_ = n_pes;
  placement.table_.resize(static_cast<size_t>(n_pes));
  for (const auto& [host, pes] : hosts) {
    for (const PeSet& node : nodes_of(pes, most_pes_per_node)) {
      placement.in_blocks_ &= node.stride == 1;
      placement.lowest_.push_back(node.start);
      for (int rank = 0; rank < node.size; ++rank) {
        placement.table_[static_cast<size_t>(node.pe(rank))] = node;
      }
    }
  }
  std::ranges::sort(placement.lowest_);
  placement.largest_node_ = std::ranges::max(placement.table_, {}, &PeSet::size).size;
  return placement;
}

int Placement::node_of(int pe) const noexcept {
  if (!table_.empty()) return table_[static_cast<size_t>(pe)].start;
  return pe - pe / pattern_.stride % pattern_.size * pattern_.stride;
}

PeSet Placement::neighbours_of(int pe) const noexcept {
  if (!table_.empty()) return table_[static_cast<size_t>(pe)];
  const int first = node_of(pe);
  const int size = std::min(pattern_.size, (n_pes_ - 1 - first) / pattern_.stride + 1);
  return {first, size == 1 ? 1 : pattern_.stride, size};
}

// The pattern repeats after `stride` nodes.
int Placement::n_nodes() const noexcept {
  if (!table_.empty()) return static_cast<int>(lowest_.size());
  const int period = pattern_.stride * pattern_.size;
  return n_pes_ / period * pattern_.stride + std::min(n_pes_ % period, pattern_.stride);
}

int Placement::node_number(int pe) const noexcept {
  if (!table_.empty()) {
    return static_cast<int>(std::ranges::lower_bound(lowest_, node_of(pe)) - lowest_.begin());
  }
  return pe / (pattern_.stride * pattern_.size) * pattern_.stride + pe % pattern_.stride;
}

int Placement::lowest_pe_of(int node_number) const noexcept {
  if (!table_.empty()) return lowest_[static_cast<size_t>(node_number)];
  return node_number / pattern_.stride * pattern_.stride * pattern_.size +
         node_number % pattern_.stride;
}

std::optional<PeSet> Placement::lowest_pes() const noexcept {
  if (!table_.empty()) return std::nullopt;
  if (in_blocks_) return PeSet{0, pattern_.size, (n_pes_ - 1) / pattern_.size + 1};
  if (pattern_.pe(pattern_.size) >= n_pes_) return PeSet{0, 1, pattern_.stride};
  return std::nullopt;
}

}  // namespace pgas
