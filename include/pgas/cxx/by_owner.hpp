#pragma once

#include <cstddef>
#include <unordered_map>
#include <utility>
#include <vector>

namespace pgas::detail {

// Sorts the items of a bulk call by their owners, at a cost that does not depend on the team's
// size.
template <class Group>
class ByOwner {
 public:
  Group& operator[](size_t rank) {
    const auto [entry, is_new] = places_.try_emplace(rank, groups_.size());
    if (is_new) groups_.emplace_back(rank, Group());
    return groups_[entry->second].second;
  }

  // Pairs of a rank and its group, in the order of their first use.
  auto begin() noexcept { return groups_.begin(); }
  auto end() noexcept { return groups_.end(); }

 private:
  std::unordered_map<size_t, size_t> places_;
  std::vector<std::pair<size_t, Group>> groups_;
};

}  // namespace pgas::detail
