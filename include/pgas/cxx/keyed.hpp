// What a map and a set have in common.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "container.hpp"
#include "key_operations.hpp"
#include "shard.hpp"

namespace pgas::detail {

// This PE's entries, in no particular order. `Seen` is the type of an entry, which may be const.
template <class K, class V, class Seen>
class LocalEntries {
  using Cursor = typename Shard<K, V>::Cursor;

 public:
  class iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::remove_const_t<Seen>;
    using difference_type = ptrdiff_t;
    using pointer = Seen*;
    using reference = Seen&;

    iterator() = default;
    iterator(Shard<K, V>& shard, uint32_t place) noexcept : cursor_(shard, place) {}

    Seen& operator*() const noexcept { return cursor_.entry(); }
    Seen* operator->() const noexcept { return &cursor_.entry(); }
    iterator& operator++() noexcept {
      cursor_.advance();
      return *this;
    }
    iterator operator++(int) noexcept {
      iterator before = *this;
      cursor_.advance();
      return before;
    }
    bool operator==(const iterator& other) const noexcept {
      return cursor_.place() == other.cursor_.place();
    }

   private:
    Cursor cursor_;
  };

  explicit LocalEntries(Shard<K, V>& shard) noexcept : shard_(&shard) {}

  iterator begin() const noexcept { return {*shard_, 0}; }
  iterator end() const noexcept { return {}; }
  size_t size() const noexcept { return shard_->key_count(); }
  bool empty() const noexcept { return size() == 0; }

  iterator find(KeyParameter<K> key) const {
    const auto lock = shard_->lock();
    return {*shard_, shard_->table().place_of(static_cast<uint32_t>(hash_of(key)), key)};
  }

 private:
  Shard<K, V>* shard_;
};

// A range of keys, as opposed to a key that is itself a range.
template <class Range, class K>
concept KeyRange =
    std::ranges::input_range<Range> && !std::convertible_to<Range, KeyParameter<K>> &&
    std::constructible_from<K, std::ranges::range_reference_t<Range>>;

}  // namespace pgas::detail

/// @cond
// NOLINTBEGIN(readability-identifier-naming): the standard names these.
template <class K, class V, class Seen>
inline constexpr bool std::ranges::enable_borrowed_range<pgas::detail::LocalEntries<K, V, Seen>> =
    true;
template <class K, class V, class Seen>
inline constexpr bool std::ranges::enable_view<pgas::detail::LocalEntries<K, V, Seen>> = true;
// NOLINTEND(readability-identifier-naming)
/// @endcond

namespace pgas {

/// The members that map and set share. It is not used by itself.
///
/// @tparam K The type of a key.
/// @tparam V The type of a value, or `void` for a set.
/// @ingroup cxx
template <class K, class V>
class keyed : public detail::Container<detail::Shard<K, V>> {
  static_assert(std::equality_comparable<K>,
                "pgas: keys are compared with ==. Give this type a member such as: bool "
                "operator==(const Key&) const = default");

 public:
  /// How a key is passed: as a `std::string_view` if `K` is `std::string`, or else as a `const K&`.
  using key_argument = detail::KeyParameter<K>;

  /// Removes a key, if it is there. It waits only for room.
  void erase(key_argument key) {
    change<detail::Erase>(name("pgas::map::erase", "pgas::set::erase"), key);
  }

  /// Returns a future that tells whether a key is there.
  future<bool> contains(key_argument key) const {
    return detail::Question<K, V, bool>::ask(kContains, this->state(), K(key));
  }
  /// Returns a future that tells for each key of a range whether it is there.
  template <detail::KeyRange<K> Keys>
  future<std::vector<bool>> contains(Keys&& keys) const {
    return detail::Question<K, V, bool>::ask_for_all(kContains, this->state(), keys);
  }
  /// Returns a future that tells for each key of a list whether it is there.
  future<std::vector<bool>> contains(std::initializer_list<K> keys) const {
    return detail::Question<K, V, bool>::ask_for_all(kContains, this->state(), keys);
  }

  /// Returns the PE that holds a key, or that would hold it.
  int owner(key_argument key) const {
    return this->state().pe_of(this->state().owner_of(detail::hash_of(key)));
  }

  /// Waits as quiesce() does, and returns the number of keys on all members. It is collective.
  size_t size() const noexcept {
    return this->state().quiesce_and_count(name("pgas::map::size", "pgas::set::size"));
  }

  /// Waits as quiesce() does, and then removes all keys. It is collective.
  void clear() {
    const detail::QuiescentScope scope(name("pgas::map::clear", "pgas::set::clear"), this->state());
    this->state().clear();
  }

  /// Waits until all members' operations on this container are over. It is collective.
  ///
  /// Unlike pgas::quiesce(), it needs only the container's team. It also waits for the remote calls
  /// that have the container as an argument.
  void quiesce() const noexcept {
    this->state().quiesce(name("pgas::map::quiesce", "pgas::set::quiesce"));
  }

 protected:
  /// @cond
  explicit keyed(const team& members) : keyed::Container(std::in_place, members) {}

  template <class Change, class... Arguments>
  void change(const char* call, key_argument key, const Arguments&... arguments) {
    detail::ChangeRecord<K, V, Change, detail::Sent<Arguments>...>::send(call, this->state(), key,
                                                                         arguments...);
  }
  /// @endcond

 private:
  static constexpr const char* name(const char* for_a_map, const char* for_a_set) noexcept {
    return std::is_void_v<V> ? for_a_set : for_a_map;
  }

  static constexpr const char* kContains = name("pgas::map::contains", "pgas::set::contains");
};

}  // namespace pgas
