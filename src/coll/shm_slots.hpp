#pragma once

#include <array>
#include <atomic>
#include <cstring>
#include <span>
#include <vector>

#include "coll/members.hpp"
#include "rma/router.hpp"

namespace pgas::coll {

// A barrier among PEs of one node that also carries a few bytes from each to all. A member writes
// one slot, and reads the others' in place, so a small collective costs one trip between caches.
class ShmSlots {
 public:
  static constexpr size_t kPayloadBytes = 1008;

  // A member alternates between its two slots. By the time it reuses a slot, all members have
  // entered the exchange in between, and so have finished reading that slot.
  struct alignas(2 * kCacheLine) Slot {
    std::atomic<uint64_t> turn;
    alignas(16) std::array<std::byte, kPayloadBytes> payload;
  };
  using Pair = std::array<Slot, 2>;

  // No slot at `slots` on any member may have a turn above `last_turn`.
  ShmSlots(Router& router, const Members& members, Location slots, uint64_t last_turn);

  // Everyone reads everything, so a larger group gets less room.
  size_t capacity() const noexcept { return capacity_; }
  uint64_t last_turn() const noexcept { return turn_; }

  void exchange(const void* payload, size_t bytes) {
    const std::span given(static_cast<const std::byte*>(payload), bytes);
    if (bytes != 0) {
      copy_once(kept_.data(), given);
      copy_once((*own_)[(turn_ + 1) % 2].payload.data(), given);
    }
    sync();
  }

  [[gnu::always_inline]] void sync() {
    const uint64_t turn = ++turn_;
    (*own_)[turn % 2].turn.store(turn, std::memory_order_release);
    const auto end = others_.end();
    auto next = others_.begin();
    waiter_.until([&, rounds = 0]() mutable {
      while (next != end && next->has_reached(turn)) ++next;
      return next == end || ++rounds == kRoundsOfAShortWait;
    });
    if (next != end) [[unlikely]]
      await_latecomers({next, end});
    // Nobody reads the other slot any more, and taking its line back now shortens the next turn.
    __builtin_prefetch(&(*own_)[(turn + 1) % 2], /*for writing*/ 1);
    // All members have arrived, so any member that still sleeps can go on.
    for (const Other& other : others_) other.wake_word->wake();
  }

  // What `rank` gave to the latest exchange. Valid until this PE's next one.
  const std::byte* payload(int rank) const noexcept {
    const Pair* slots = by_rank_[static_cast<size_t>(rank)];
    return slots == own_ ? kept_.data() : (*slots)[turn_ % 2].payload.data();
  }

 private:
  struct Other {
    const Pair* slots;
    WakeWord* wake_word;
    int pe;

    bool has_reached(uint64_t turn) const noexcept {
      return (*slots)[turn % 2].turn.load(std::memory_order_acquire) >= turn;
    }
  };

  // Only a longer wait looks for members that have finalized, which keeps a short one tight.
  static constexpr int kRoundsOfAShortWait = 32;

  void await_latecomers(std::span<const Other> late) const;

  const Router& router_;
  Waiter& waiter_;
  Pair* own_;
  uint64_t turn_;
  size_t capacity_;
  std::vector<Other> others_;
  std::vector<const Pair*> by_rank_;
  // A reader may take the cache line of a slot out of our cache, so we do not read our own.
  alignas(16) std::array<std::byte, kPayloadBytes> kept_{};
};

}  // namespace pgas::coll
