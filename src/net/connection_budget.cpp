#include "net/connection_budget.hpp"

namespace pgas::net {
namespace {

// A PE of a small node is the gateway of several PEs of a large one.
size_t most_in_row_and_column(const Placement& placement, int pe) {
  const int row = placement.neighbours_of(pe).size;
  const int on_each_node = (placement.largest_node() + row - 1) / row;
  return static_cast<size_t>(row - 1) +
         static_cast<size_t>(placement.n_nodes() - 1) * static_cast<size_t>(on_each_node);
}

}  // namespace

// If even the grid is too large, the program may still use only a part of it.
ConnectionBudget::ConnectionBudget(const Placement& placement, int pe, size_t limit) noexcept
    : placement_(placement), pe_(pe), covers_all_(covers_all(placement.n_pes(), limit)) {
  const size_t grid = most_in_row_and_column(placement, pe);
  spare_ = grid <= limit ? limit - grid : limit / 2;
}

int ConnectionBudget::gateway(int from, int to) const noexcept {
  const PeSet node = placement_.neighbours_of(to);
  return node.pe(placement_.neighbours_of(from).rank_of(from) % node.size);
}

bool ConnectionBudget::is_always_connected(int pe) const noexcept {
  return covers_all_ || placement_.node_of(pe) == placement_.node_of(pe_) ||
         gateway(pe_, pe) == pe || gateway(pe, pe_) == pe_;
}

bool ConnectionBudget::try_take(int pe, Claim claim) noexcept {
  if (is_always_connected(pe)) return true;
  if (claim == Claim::kNone || taken_ >= (claim == Claim::kFirstUse ? spare_ / 2 : spare_)) {
    return false;
  }
  ++taken_;
  return true;
}

}  // namespace pgas::net
