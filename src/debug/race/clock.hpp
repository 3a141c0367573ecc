// Vector clocks, extended by what is known about transfers that outlast their calls.
#pragma once

#include <cstdint>
#include <span>

#include "debug/race/containers.hpp"

namespace pgas::debug::race {

// A thread counts its own time, from 1.
using Time = uint64_t;

// A place in a PE's table of sites, or else the return address of a load's or a store's hook.
using SiteId = uint64_t;

struct ThreadId {
  static constexpr int kMostPes = 1 << 20;
  static constexpr int kMostSlots = 1 << 12;

  uint32_t pe : 20;
  uint32_t slot : 12;

  bool operator==(const ThreadId&) const = default;
};

// What one quiet or one wait for a request completes. Contexts and requests beyond the number of
// lanes share them, which can only hide a race.
using Lane = uint8_t;
inline constexpr Lane kNoLane = 0;
inline constexpr Lane kDefaultLane = 1;
inline constexpr Lane kFirstRequestLane = 2;
inline constexpr Lane kRequestLanes = 16;
inline constexpr Lane kFirstContextLane = kFirstRequestLane + kRequestLanes;
inline constexpr Lane kContextLanes = 255 - kFirstContextLane;

// A component of a clock. Its value is a time of its thread's, and says something about all that
// the thread has started until then.
class Key {
 public:
  enum class Fact : uint8_t {
    kRan,        // The calls have returned.
    kComplete,   // The lane's transfers are complete, to one PE or to all.
    kDelivered,  // The lane's puts and atomics to one PE have arrived.
    kFenced,     // A fence has followed the lane's transfers.
    kSignalled,  // The sources of puts-with-signal to one PE have been read.
    kLanded,     // The exception: the value counts the flags that have been observed on a PE.
  };
  static constexpr int kAllPes = -1;

  Key() = default;
  Key(ThreadId thread, Fact fact, Lane lane = kNoLane, int target = kAllPes) noexcept
      : bits_(uint64_t{thread.pe} << 44 | uint64_t{thread.slot} << 32 | uint64_t{lane} << 24 |
              uint64_t{static_cast<uint8_t>(fact)} << 21 | static_cast<uint64_t>(target + 1)) {}
  // Odd and even landings are counted apart.
  static Key landed_on(int pe, Time landing = 0) noexcept {
    return {{static_cast<uint32_t>(pe), 0}, Fact::kLanded, static_cast<Lane>(landing % 2)};
  }

  ThreadId thread() const noexcept {
    return {static_cast<uint32_t>(bits_ >> 44), static_cast<uint32_t>(bits_ >> 32) & 0xfff};
  }
  Lane lane() const noexcept { return static_cast<Lane>(bits_ >> 24); }
  Fact fact() const noexcept { return static_cast<Fact>(bits_ >> 21 & 7); }

  auto operator<=>(const Key&) const = default;

 private:
  uint64_t bits_;
};

// Where the program may synchronize unseen, a clock has two values for each key.
struct Times {
  Time sure = 0;   // By the synchronization that the detector has seen.
  Time maybe = 0;  // If the threads of a PE were ordered as they happened to run.
};
using Certainty = Time Times::*;

class Clock {
 public:
  struct Entry {
    Key key;
    Times times;
    SiteId site;  // For kRan: the call by which the thread made this time known.
  };

  Clock() = default;
  Clock(std::span<const std::byte> entries, uint64_t lamport_time);

  std::span<const Entry> entries() const noexcept { return entries_; }
  std::span<const Entry> entries_of(int pe) const noexcept;
  const Entry* find(Key key) const noexcept;
  Times at(Key key) const noexcept {
    const Entry* entry = find(key);
    return entry != nullptr ? entry->times : Times{};
  }

  // These take the maximum, and return whether anything has changed.
  bool raise(Key key, Times times, SiteId site = 0);
  bool join(const Clock& other) { return merge(other, &Times::sure); }
  bool join_as_possible(const Clock& other) { return merge(other, &Times::maybe); }

  // Lamport's scalar clock, by which a PE sorts what it gets from several others.
  uint64_t lamport = 0;

 private:
  bool merge(const Clock& other, Certainty certainty);

  Vector<Entry> entries_;  // Sorted by key.
};

}  // namespace pgas::debug::race
