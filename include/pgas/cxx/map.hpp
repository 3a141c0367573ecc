#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "future.hpp"
#include "keyed.hpp"
#include "team.hpp"

namespace pgas {

/// A hash table that is spread over the members of a team, and that grows by itself.
///
/// Each key has an owner, which a hash of the key chooses. Changes wait only for room: they travel
/// in batches, run at the owner where the functions of post() run, and are complete after
/// quiesce(). One thread's operations on one key take effect in order.
///
/// All members make and destroy the map together. It can be moved but not copied. As an argument of
/// update(), post() or rpc(), it arrives as a reference to the target's own map.
///
/// @tparam K The type of a key, which can be sent and has `==`. It is hashed with `std::hash` if
///   that is specialized for it, and otherwise member by member.
/// @tparam V The type of a value. It must be one that can be sent, unless only update() sets values
///   and only local() reads them.
///
/// @code{.cpp}
/// pgas::map<std::string, long> counts;
/// counts.update("word", [](long& count, int step) { count += step; }, 2);
/// pgas::quiesce();
/// assert(counts.find("word").get() == 2 * pgas::n_pes());
/// @endcode
/// @ingroup cxx
template <class K, class V>
class map : public keyed<K, V> {
 public:
  /// How a key is passed: as a `std::string_view` if `K` is `std::string`, or else as a `const K&`.
  using key_argument = detail::KeyParameter<K>;
  /// A key with its value.
  using value_type = std::pair<const K, V>;

  /// Makes an empty map over all PEs. It is collective.
  map() : map(team::world()) {}
  /// Makes an empty map. It is collective over `members`.
  explicit map(const team& members) : map::keyed(members) {}

  /// Adds a key with a value. A key that is there keeps its old value. It waits only for room.
  void insert(key_argument key, const V& value) {
    this->template change<detail::Insert>("pgas::map::insert", key, value);
  }

  /// Gives a key a value, whether or not the key is there. It waits only for room.
  void insert_or_assign(key_argument key, const V& value) {
    this->template change<detail::InsertOrAssign>("pgas::map::insert_or_assign", key, value);
  }

  /// Has the key's owner run `function(value, arguments...)`. It waits only for room.
  ///
  /// @param key The key. If it is new, its value starts as `V()`.
  /// @param function As for post(), and under the same rules. It takes a `V&` first, or a
  ///   `const K&` and then a `V&`. It may send further updates. If it throws, the job ends.
  /// @param arguments As for post().
  template <class Function, class... Arguments>
  void update(key_argument key, const Function& function, const Arguments&... arguments) {
    this->template change<detail::Update>("pgas::map::update", key, function, arguments...);
  }

  /// Returns a future of a copy of the key's value, which is empty if the key is not there.
  future<std::optional<V>> find(key_argument key) const {
    return detail::Question<K, V, std::optional<V>>::ask(kFind, this->state(), K(key));
  }
  /// Finds each key of a range, with one message to each owner. The results are in the same order.
  template <detail::KeyRange<K> Keys>
  future<std::vector<std::optional<V>>> find(Keys&& keys) const {
    return detail::Question<K, V, std::optional<V>>::ask_for_all(kFind, this->state(), keys);
  }
  /// Finds each key of a list.
  future<std::vector<std::optional<V>>> find(std::initializer_list<K> keys) const {
    return detail::Question<K, V, std::optional<V>>::ask_for_all(kFind, this->state(), keys);
  }

  /// Returns a range of this PE's entries, in no particular order. It has `size()` and `find(key)`.
  ///
  /// It shows the operations that have run, so call quiesce() first. A loop over the range may send
  /// operations, to this map too. It visits once each key that was there at its start, unless the
  /// key is erased first, and no key that is added later. Unless `V` is trivially copyable, the
  /// value that the loop is on does not change while a call on a map or a set waits for room.
  detail::LocalEntries<K, V, value_type> local() noexcept {
    return detail::LocalEntries<K, V, value_type>(this->state());
  }
  /// Returns a range of this PE's entries that can only be read.
  detail::LocalEntries<K, V, const value_type> local() const noexcept {
    return detail::LocalEntries<K, V, const value_type>(this->state());
  }

 private:
  static constexpr const char* kFind = "pgas::map::find";
};

}  // namespace pgas
