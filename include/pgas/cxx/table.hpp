#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

#include "entry_pool.hpp"
#include "hash_index.hpp"

namespace pgas::detail {

// The hash table that holds one PE's part of a map, or of a set if `V` is void.
//
// A library's table would not do. Growing invalidates its iterators, which breaks a loop during
// which updates arrive.
template <class K, class V>
class Table {
 public:
  using Entry = std::conditional_t<std::is_void_v<V>, K, std::pair<const K, V>>;

  static constexpr uint32_t kNowhere = HashIndex::kNowhere;
  static constexpr size_t kMostKeys = size_t{1} << 31;

  // A key's hash, and perhaps an entry that is likely to be the key's.
  struct Hint {
    uint32_t hash;
    Entry* likely = nullptr;
  };

  size_t size() const noexcept { return index_.size(); }
  EntryPool<Entry>& entries() noexcept { return entries_; }

  // A key's bucket and its entry are two cache misses, which a batch starts for many keys in turn.
  void prefetch_bucket(uint32_t hash) const noexcept { index_.prefetch(hash); }
  // The result holds until a key is erased.
  Hint prefetch_entry(uint32_t hash) const noexcept {
    const uint32_t place = index_.find(hash, [](uint32_t /*place*/) { return true; });
    Entry* likely = place != kNowhere ? &entries_[place] : nullptr;
    __builtin_prefetch(likely);
    return {hash, likely};
  }

  uint32_t place_of(uint32_t hash, const auto& key) const {
    return index_.find(hash, [&](uint32_t place) { return has_key(entries_[place], key); });
  }

  Entry* find(uint32_t hash, const auto& key) const {
    const uint32_t place = place_of(hash, key);
    return place != kNowhere ? &entries_[place] : nullptr;
  }

  // Also tells whether the key is new. Otherwise the arguments are left alone.
  template <class Key, class... Arguments>
  std::pair<Entry&, bool> try_emplace(Hint hint, Key&& key, Arguments&&... arguments) {
    if (hint.likely != nullptr && has_key(*hint.likely, key)) [[likely]]
      return {*hint.likely, false};
    return find_or_add(hint.hash, std::forward<Key>(key), std::forward<Arguments>(arguments)...);
  }

  // The entry lives on until entries().destroy_retired().
  void erase(uint32_t hash, const auto& key) {
    const uint32_t place = place_of(hash, key);
    if (place == kNowhere) return;
    entries_.retire(place);
    index_.remove(hash, place);
  }

  void clear() {
    index_ = {};
    entries_.clear();
  }

 private:
  static bool has_key(const Entry& entry, const auto& key) {
    if constexpr (std::is_void_v<V>) {
      return entry == key;
    } else {
      return entry.first == key;
    }
  }

  template <class Key, class... Arguments>
  [[gnu::noinline]] std::pair<Entry&, bool> find_or_add(uint32_t hash, Key&& key,
                                                        Arguments&&... arguments) {
    if (Entry* found = find(hash, key)) return {*found, false};
    if (size() == kMostKeys) throw std::length_error("a PE can hold at most 2,147,483,648 keys");
    index_.make_room();
    uint32_t place = 0;
    if constexpr (std::is_void_v<V>) {
      place = entries_.add(std::forward<Key>(key));
    } else {
      place = entries_.add(std::piecewise_construct, std::forward_as_tuple(std::forward<Key>(key)),
                           std::forward_as_tuple(std::forward<Arguments>(arguments)...));
    }
    index_.add(hash, place);
    return {entries_[place], true};
  }

  HashIndex index_;
  EntryPool<Entry> entries_;
};

}  // namespace pgas::detail
