#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "raw_array.hpp"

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
    return chunks_[chunk].get()[offset];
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
    vacant_ = decltype(vacant_)();
    retired_.clear();
  }

 private:
  static constexpr int kFirstChunkBits = 4;

  enum class State : uint8_t { kVacant, kLive, kRetired };

  static std::pair<size_t, size_t> locate(uint32_t place) noexcept {
    const uint64_t shifted = uint64_t{place} + (1 << kFirstChunkBits);
    const int top = 63 - std::countl_zero(shifted | 1);
    return {top - kFirstChunkBits, shifted ^ uint64_t{1} << top};
  }

  uint32_t extend() {
    const uint32_t place = extent();
    if (place == UINT32_MAX - 1) throw std::length_error("a PE has no place for another key");
    if (const auto [chunk, offset] = locate(place); offset == 0) {
      chunks_[chunk] = make_raw_array<Entry>(size_t{1} << (chunk + kFirstChunkBits));
    }
    states_.push_back(State::kVacant);
    return place;
  }

  std::array<RawArray<Entry>, 33 - kFirstChunkBits> chunks_;
  std::vector<State> states_;
  std::vector<uint32_t> vacant_;
  std::vector<uint32_t> retired_;
  bool is_frozen_ = false;
};

}  // namespace pgas::detail
