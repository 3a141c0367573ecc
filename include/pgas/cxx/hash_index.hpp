#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "raw_array.hpp"

namespace pgas::detail {

// Finds the place of an entry by its hash.
//
// A bucket is one cache line with seven slots. As in Folly's F14, a search compares the tags of all
// slots at once, and goes on to the next bucket only if some key has overflowed from this one.
class HashIndex {
 public:
  static constexpr uint32_t kNowhere = UINT32_MAX;

  size_t size() const noexcept { return size_; }

  void prefetch(uint32_t hash) const noexcept { __builtin_prefetch(&bucket(home(hash))); }

  // The first place with this hash for which `is_wanted` holds, or kNowhere.
  uint32_t find(uint32_t hash, auto is_wanted) const {
    size_t number = home(hash);
    for (size_t probes = 0; probes < bucket_count_; ++probes, number = next(number)) {
      const Bucket& it = bucket(number);
      for (uint64_t slots = it.tagged_as(hash); slots != 0; slots &= slots - 1) {
        const size_t slot = first_of(slots);
        if (it.hashes[slot] == hash && is_wanted(it.places[slot])) [[likely]]
          return it.places[slot];
      }
      if (it.overflows() == 0) [[likely]]
        break;
    }
    return kNowhere;
  }

  // After this, add() cannot fail.
  void make_room() {
    if (size_ == bucket_count_ * kMostPerBucket) grow();
  }

  void add(uint32_t hash, uint32_t place) noexcept {
    ++size_;
    for (size_t number = home(hash);; number = next(number)) {
      Bucket& it = bucket(number);
      if (const uint64_t vacant = ~it.control & kSlotBits; vacant != 0) [[likely]] {
        const size_t slot = first_of(vacant);
        it.control |= tag_of(hash) << 8 * slot;
        it.hashes[slot] = hash;
        it.places[slot] = place;
        return;
      }
      if (it.overflows() != kUncounted) it.control += kOneOverflow;
    }
  }

  // The place must be in the index.
  void remove(uint32_t hash, uint32_t place) noexcept {
    --size_;
    for (size_t number = home(hash);; number = next(number)) {
      Bucket& it = bucket(number);
      for (uint64_t slots = it.tagged_as(hash); slots != 0; slots &= slots - 1) {
        if (it.places[first_of(slots)] != place) continue;
        it.control &= ~(uint64_t{0xFF} << 8 * first_of(slots));
        return;
      }
      if (it.overflows() != kUncounted) it.control -= kOneOverflow;
    }
  }

 private:
  static constexpr size_t kSlots = 7;
  static constexpr size_t kMostPerBucket = 5;  // On average.
  static constexpr uint64_t kEachByte = 0x0101010101010101;
  static constexpr uint64_t kSlotBits = 0x0080808080808080;  // The top bit of each slot's tag.
  static constexpr uint64_t kOneOverflow = uint64_t{1} << 8 * kSlots;
  static constexpr uint64_t kUncounted = 0xFF;  // A count that has reached this stays.

  struct alignas(64) Bucket {
    uint64_t overflows() const noexcept { return control / kOneOverflow; }

    // A subset of kSlotBits, with all slots whose tag matches, and rarely another one that is in
    // use.
    uint64_t tagged_as(uint32_t hash) const noexcept {
      const uint64_t differences = control ^ tag_of(hash) * kEachByte;
      return (differences - kEachByte) & ~differences & kSlotBits;
    }

    uint64_t control;  // A byte for each slot, which is 0 or its tag, and then the overflows.
    std::array<uint32_t, kSlots> hashes;
    std::array<uint32_t, kSlots> places;
  };

  static uint64_t tag_of(uint32_t hash) noexcept { return (hash & 0x7F) | 0x80; }
  static size_t first_of(uint64_t slots) noexcept {
    return static_cast<size_t>(std::countr_zero(slots)) / 8;
  }

  static RawArray<Bucket> empty_buckets(size_t count) {
    RawArray<Bucket> buckets = make_raw_array<Bucket>(count);
    std::uninitialized_value_construct_n(buckets.get(), count);
    return buckets;
  }

  Bucket& bucket(size_t number) const noexcept { return buckets_.get()[number]; }
  size_t home(uint32_t hash) const noexcept { return hash * uint64_t{bucket_count_} >> 32; }
  size_t next(size_t number) const noexcept { return number + 1 != bucket_count_ ? number + 1 : 0; }

  // Buckets are in the order of their hashes, so this reads and writes in sequence, and needs no
  // key. Growing by half keeps the memory close to proportional.
  [[gnu::noinline]] void grow() {
    const size_t count = bucket_count_ + (bucket_count_ + 1) / 2;
    const RawArray<Bucket> old = std::exchange(buckets_, empty_buckets(count));
    size_ = 0;
    for (const Bucket& it : std::span(old.get(), std::exchange(bucket_count_, count))) {
      for (uint64_t slots = it.control & kSlotBits; slots != 0; slots &= slots - 1) {
        add(it.hashes[first_of(slots)], it.places[first_of(slots)]);
      }
    }
  }

  size_t bucket_count_ = 1;
  RawArray<Bucket> buckets_ = empty_buckets(bucket_count_);
  size_t size_ = 0;
};

}  // namespace pgas::detail
