#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/pe_set.hpp"

namespace pgas::coll {

// An ordered list of PEs, in which a member's index is its rank. Evenly spaced PEs need no table.
class Members {
 public:
  Members(PeSet strided) noexcept : strided_(strided) {}

  // `pes` must have no duplicates.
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

  // Empty unless the members are evenly spaced.
  std::optional<PeSet> strided() const noexcept {
    return table_ == nullptr ? std::optional(strided_) : std::nullopt;
  }

  // ranks() is 0 to size() - 1, and with_ranks() selects the members that have the given ranks.
  PeSet ranks() const noexcept { return {0, 1, size()}; }
  Members with_ranks(const PeSet& ranks) const;

 private:
  struct Table {
    std::vector<int> pes;
    std::unordered_map<int, int> ranks;
  };

  int look_up(int member) const noexcept;

  PeSet strided_;  // With a table, only its size is used.
  std::shared_ptr<const Table> table_;
};

}  // namespace pgas::coll
