#pragma once

#include "keyed.hpp"
#include "team.hpp"

namespace pgas {

/// A set of keys that is spread over the members of a team.
///
/// It is a map with no values, and follows the same rules.
///
/// @tparam K The type of a key, as for map.
///
/// @code{.cpp}
/// pgas::set<int> parities;
/// parities.insert(pgas::my_pe() % 2);
/// assert(parities.size() <= 2);
/// assert(parities.contains(0).get());
/// @endcode
/// @ingroup cxx
template <class K>
class set : public keyed<K, void> {
 public:
  /// Makes an empty set over all PEs. It is collective.
  set() : set(team::world()) {}
  /// Makes an empty set. It is collective over `members`.
  explicit set(const team& members) : set::keyed(members) {}

  /// Adds a key, unless it is there. It waits only for room.
  void insert(typename set::key_argument key) {
    this->template change<detail::Insert>("pgas::set::insert", key);
  }

  /// Returns a range of this PE's keys, under the rules of map::local().
  detail::LocalEntries<K, void, const K> local() const noexcept {
    return detail::LocalEntries<K, void, const K>(this->state());
  }
};

}  // namespace pgas
