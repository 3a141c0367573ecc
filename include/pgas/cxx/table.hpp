// The hash table that holds one PE's part of a map or a set.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace pgas::detail {

// Entries that never move, each at a numbered *place*. They lie in chunks of doubling size.
template <class Entry>
class EntryPool {
 public:
  EntryPool() = default;
  EntryPool(const EntryPool&) = delete;
  EntryPool& operator=(const EntryPool&) = delete;
  ~EntryPool() { clear(); }

  // One more than the highest place that has been used.
  uint32_t extent() const noexcept { return static_cast<uint32_t>(states_.size()); }
  bool is_live(uint32_t place) const noexcept { return states_[place] == State::kLive; }

  Entry& operator[](uint32_t place) const noexcept {
    const auto [chunk, offset] = locate(place);
    return chunks_[chunk][offset].entry;
  }

  template <class... Arguments>
  uint32_t add(Arguments&&... arguments) {
    const bool reuses = !vacant_.empty() && !is_frozen_;
    const uint32_t place = reuses ? vacant_.back() : extend();
    std::construct_at(&(*this)[place], std::forward<Arguments>(arguments)...);
    states_[place] = State::kLive;
    if (reuses) vacant_.pop_back();
    return place;
  }

  void remove(uint32_t place) {
    (is_frozen_ ? retired_ : vacant_).push_back(place);
    states_[place] = is_frozen_ ? State::kRetired : State::kVacant;
    if (!is_frozen_) std::destroy_at(&(*this)[place]);
  }

  // While the pool is frozen, a removed entry is not destroyed, and a new one goes after all
  // others. So a loop neither loses its entry, nor meets a key twice.
  void freeze() noexcept { is_frozen_ = true; }
  void thaw() {
    is_frozen_ = false;
    for (const uint32_t place : std::exchange(retired_, {})) remove(place);
  }

  void clear() noexcept {
    for (uint32_t place = 0; place < extent(); ++place) {
      if (states_[place] != State::kVacant) std::destroy_at(&(*this)[place]);
    }
    chunks_ = {};
    states_ = decltype(states_)();
    vacant_ = retired_ = std::vector<uint32_t>();
  }

 private:
  static constexpr int kFirstChunkBits = 4;

  enum class State : uint8_t { kVacant, kLive, kRetired };

  union Room {
    // NOLINTBEGIN(modernize-use-equals-default): those would be deleted.
    Room() noexcept {}
    ~Room() {}
    // NOLINTEND(modernize-use-equals-default)

    Entry entry;
  };

  static std::pair<size_t, size_t> locate(uint32_t place) noexcept {
    const uint64_t shifted = uint64_t{place} + (1 << kFirstChunkBits);
    const int top = 63 - std::countl_zero(shifted | 1);
    return {top - kFirstChunkBits, shifted ^ uint64_t{1} << top};
  }

  uint32_t extend() {
    const uint32_t place = extent();
    if (place == UINT32_MAX - 1) throw std::length_error("a PE has no place for another key");
    if (const auto [chunk, offset] = locate(place); offset == 0) {
      chunks_[chunk] =
          std::make_unique_for_overwrite<Room[]>(size_t{1} << (chunk + kFirstChunkBits));
    }
    states_.push_back(State::kVacant);
    return place;
  }

  std::array<std::unique_ptr<Room[]>, 33 - kFirstChunkBits> chunks_;
  std::vector<State> states_;
  std::vector<uint32_t> vacant_;
  std::vector<uint32_t> retired_;
  bool is_frozen_ = false;
};

// An index with linear probing, over a pool of entries. `V` is void for a set.
//
// A library's flat table would not do. It moves its entries when it grows, which breaks a loop over
// them while updates arrive, and it cannot prefetch for a batch.
template <class K, class V>
class Table {
 public:
  using Entry = std::conditional_t<std::is_void_v<V>, K, std::pair<const K, V>>;

  static constexpr uint32_t kNowhere = UINT32_MAX;
  static constexpr size_t kMostKeys = size_t{1} << 31;

  size_t size() const noexcept { return size_; }
  EntryPool<Entry>& entries() noexcept { return entries_; }

  // A key's slot and its entry are two cache misses, which a batch starts for many keys in turn.
  void prefetch_slot(uint32_t hash) const noexcept { __builtin_prefetch(&slots_[home(hash)]); }
  void prefetch_entry(uint32_t hash) const noexcept {
    // Where the key is not at home, this is a neighbour's entry, or no entry at all.
    const Slot& slot = slots_[home(hash)];
    if (slot.place != kNowhere) __builtin_prefetch(&entries_[slot.place]);
  }

  uint32_t place_of(uint32_t hash, const auto& key) const { return slots_[probe(hash, key)].place; }

  Entry* find(uint32_t hash, const auto& key) const {
    const uint32_t place = place_of(hash, key);
    return place != kNowhere ? &entries_[place] : nullptr;
  }

  // Also tells whether the key is new. Otherwise the arguments are left alone.
  template <class Key, class... Arguments>
  std::pair<Entry&, bool> try_emplace(uint32_t hash, Key&& key, Arguments&&... arguments) {
    const size_t slot = probe(hash, key);
    if (slots_[slot].place != kNowhere) return {entries_[slots_[slot].place], false};
    return {add(slot, hash, std::forward<Key>(key), std::forward<Arguments>(arguments)...), true};
  }

  // Later slots move back into the gap (Knuth's Algorithm R), so no tombstone slows a search.
  void erase(uint32_t hash, const auto& key) {
    size_t gap = probe(hash, key);
    if (slots_[gap].place == kNowhere) return;
    entries_.remove(slots_[gap].place);
    --size_;
    for (size_t slot = next(gap); slots_[slot].place != kNowhere; slot = next(slot)) {
      if (distance(home(slots_[slot].hash), slot) < distance(gap, slot)) continue;
      slots_[gap] = slots_[slot];
      gap = slot;
    }
    slots_[gap] = {};
  }

  void clear() {
    entries_.clear();
    slots_ = std::vector<Slot>(kFewestSlots);
    size_ = 0;
  }

 private:
  static constexpr size_t kFewestSlots = 8;

  struct Slot {
    uint32_t hash = 0;
    uint32_t place = kNowhere;
  };

  const K& key_at(uint32_t place) const noexcept {
    if constexpr (std::is_void_v<V>) {
      return entries_[place];
    } else {
      return entries_[place].first;
    }
  }

  size_t home(uint32_t hash) const noexcept { return hash * uint64_t{slots_.size()} >> 32; }
  size_t next(size_t slot) const noexcept { return slot + 1 != slots_.size() ? slot + 1 : 0; }
  size_t distance(size_t from, size_t to) const noexcept {
    return from <= to ? to - from : to + slots_.size() - from;
  }

  // The key's slot, or the empty one where it would go.
  size_t probe(uint32_t hash, const auto& key) const {
    for (size_t slot = home(hash);; slot = next(slot)) {
      const Slot& it = slots_[slot];
      if (it.place == kNowhere || (it.hash == hash && key_at(it.place) == key)) return slot;
    }
  }

  template <class Key, class... Arguments>
  [[gnu::noinline]] Entry& add(size_t slot, uint32_t hash, Key&& key, Arguments&&... arguments) {
    if (size_ == kMostKeys) throw std::length_error("a PE can hold at most 2,147,483,648 keys");
    if (2 * size_ >= slots_.size()) {
      grow();
      slot = probe(hash, key);
    }
    uint32_t place = 0;
    if constexpr (std::is_void_v<V>) {
      place = entries_.add(std::forward<Key>(key));
    } else {
      place = entries_.add(std::piecewise_construct, std::forward_as_tuple(std::forward<Key>(key)),
                           std::forward_as_tuple(std::forward<Arguments>(arguments)...));
    }
    slots_[slot] = {hash, place};
    ++size_;
    return entries_[place];
  }

  // Slots are in the order of their hashes, so this reads and writes in sequence, and needs no key.
  void grow() {
    const size_t count = std::min(slots_.size() + slots_.size() / 2, 2 * kMostKeys);
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(count))) {
      if (old.place == kNowhere) continue;
      size_t slot = home(old.hash);
      while (slots_[slot].place != kNowhere) slot = next(slot);
      slots_[slot] = old;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(kFewestSlots);
  size_t size_ = 0;
  EntryPool<Entry> entries_;
};

}  // namespace pgas::detail
