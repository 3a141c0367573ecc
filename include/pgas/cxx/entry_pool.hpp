#pragma once

#include <algorithm>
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
  static constexpr uint32_t kNowhere = UINT32_MAX;

  EntryPool() = default;
  EntryPool(const EntryPool&) = delete;
  EntryPool& operator=(const EntryPool&) = delete;
  ~EntryPool() { clear(); }

  // One more than the highest place that has been used.
  uint32_t extent() const noexcept { return static_cast<uint32_t>(births_.size()); }

  // A clock that ticks with each add(). A loop notes it, and so meets no entry that is added later.
  uint64_t now() const noexcept { return now_; }

  // The first place from `place` on whose entry was added by `time` and is not retired, or
  // kNowhere.
  uint32_t next_entry(uint32_t place, uint64_t time) noexcept {
    // Otherwise taking the first entry, again and again, would cost quadratic time.
    while (lowest_ < extent() && births_[lowest_] >= kRetired) ++lowest_;
    for (place = std::max(place, lowest_); place < extent(); ++place) {
      if (births_[place] <= time) return place;
    }
    return kNowhere;
  }

  Entry& operator[](uint32_t place) const noexcept {
    const auto [chunk, offset] = locate(place);
    return chunks_[chunk].get()[offset];
  }

  template <class... Arguments>
  uint32_t add(Arguments&&... arguments) {
    if (vacant_.empty()) extend();
    const uint32_t place = vacant_.back();
    std::construct_at(&(*this)[place], std::forward<Arguments>(arguments)...);
    vacant_.pop_back();
    births_[place] = ++now_;
    lowest_ = std::min(lowest_, place);
    return place;
  }

  // A retired entry is not destroyed yet, as a loop may be on it.
  void retire(uint32_t place) {
    retired_.push_back(place);
    births_[place] = kRetired;
  }

  void destroy_retired(auto is_in_use) {
    std::erase_if(retired_, [&](uint32_t place) {
      if (is_in_use(place)) return false;
      vacant_.push_back(place);
      births_[place] = kVacant;
      std::destroy_at(&(*this)[place]);
      return true;
    });
  }

  void clear() noexcept {
    for (uint32_t place = 0; place < extent(); ++place) {
      if (births_[place] != kVacant) std::destroy_at(&(*this)[place]);
    }
    chunks_ = {};
    births_ = decltype(births_)();
    vacant_ = decltype(vacant_)();
    retired_.clear();
    lowest_ = 0;
  }

 private:
  static constexpr int kFirstChunkBits = 4;

  // In the place of a time of birth.
  static constexpr uint64_t kRetired = UINT64_MAX - 1;
  static constexpr uint64_t kVacant = UINT64_MAX;

  static std::pair<size_t, size_t> locate(uint32_t place) noexcept {
    const uint64_t shifted = uint64_t{place} + (1 << kFirstChunkBits);
    const int top = 63 - std::countl_zero(shifted | 1);
    return {top - kFirstChunkBits, shifted ^ uint64_t{1} << top};
  }

  void extend() {
    const uint32_t place = extent();
    if (place == UINT32_MAX - 1) throw std::length_error("a PE has no place for another key");
    if (const auto [chunk, offset] = locate(place); offset == 0) {
      chunks_[chunk] = make_raw_array<Entry>(size_t{1} << (chunk + kFirstChunkBits));
    }
    births_.push_back(kVacant);
    vacant_.push_back(place);
  }

  std::array<RawArray<Entry>, 33 - kFirstChunkBits> chunks_;
  std::vector<uint64_t> births_;
  std::vector<uint32_t> vacant_;
  std::vector<uint32_t> retired_;
  uint64_t now_ = 0;
  uint32_t lowest_ = 0;  // No entry is below this place.
};

}  // namespace pgas::detail
