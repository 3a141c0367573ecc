#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/pe_set.hpp"

namespace pgas::coll {

// PEs in any order. A member's place in it is its rank. Evenly spaced ones take no table.
class Members {
 public:
  Members(PeSet strided) noexcept : strided_(strided) {}

  // No PE may be there twice.
  static Members listed(std::vector<int> pes);

  int size() const noexcept { return strided_.size; }
  bool has_rank(int rank) const noexcept { return strided_.has_rank(rank); }

  int pe(int rank) const noexcept {
    if (table_ == nullptr) [[likely]]
      return strided_.pe(rank);
    return table_->pes[static_cast<size_t>(rank)];
  }

  // -1 for a PE that is not a member.
  int rank_of(int member) const noexcept {
    return table_ == nullptr ? strided_.rank_of(member) : look_up(member);
  }

  // Empty unless they are evenly spaced.
  std::optional<PeSet> strided() const noexcept {
    return table_ == nullptr ? std::optional(strided_) : std::nullopt;
  }

  // All their ranks, and the members that have some of those.
  PeSet ranks() const noexcept { return {0, 1, size()}; }
  Members with_ranks(const PeSet& ranks) const;

 private:
  struct Table {
    std::vector<int> pes;
    std::unordered_map<int, int> ranks;
  };

  int look_up(int member) const noexcept;

  PeSet strided_;  // With a table, this just counts them.
  std::shared_ptr<const Table> table_;
};

}  // namespace pgas::coll
