#pragma once

#include <algorithm>
#include <cstring>

#include "am/mailbox/record.hpp"
#include "am/mailbox/send_ring.hpp"
#include "am/state.hpp"

namespace pgas::am {

// The ring in which one sender's records arrive, and the credits that go back for it.
//
// Free space is all zeros, so the next record's first word is the only thing to watch, and a
// message costs one trip between caches.
class ReceiveRing {
 public:
  ReceiveRing(State& state, int sender, SendRing& answers) noexcept
      : state_(state),
        answers_(answers),
        ring_(state.own<std::byte>(state.layout.ring(sender))),
        ring_bytes_(state.layout.ring_bytes) {}

  bool has_record() const noexcept { return first_word_at(cursor_.offset) != 0; }

  // Gives each record to `take`, which must copy what it keeps. Active messages of one channel
  // come in runs. It stops after a ring's worth, so that one sender cannot hold up the rest.
  template <class Take>
  void drain(Take take) {
    const uint64_t limit = cursor_.total + ring_bytes_;
    bool patient = true;
    for (int runs = 0; cursor_.total < limit && has_record(); ++runs) {
      if (runs >= kRunsInAStream && patient) patient = let_sender_get_ahead();
      const Bytes run = next_run();
      take(Record(run.data()), run);
      cursor_ = cursor_.after(run.size(), ring_bytes_);
      // A long record may need all of the next lap.
      if (cursor_.total - returned_.total >= ring_bytes_ / 4 || cursor_.offset == 0)
        return_credits();
    }
  }

  // The backpressure flags that the sender was last given. Only return_credits() lifts them.
  Pressure pressure() const noexcept { return pressure_; }

  void return_credits() {
    const size_t consumed = cursor_.total - returned_.total;
    const size_t before_the_end = std::min(consumed, ring_bytes_ - returned_.offset);
    std::memset(ring_ + returned_.offset, 0, before_the_end);
    std::memset(ring_, 0, consumed - before_the_end);
    returned_ = cursor_;
    pressure_ = state_.backlog.pressure(state_.layout.backlog_bytes);
    answers_.answer(state_.layout.credit(state_.router.pe()), returned_.total | pressure_);
  }

 private:
  static constexpr size_t kLongestRun = 2 * kKiB;
  static constexpr int kRunsInAStream = 2;
  static constexpr size_t kLead = 3 * kLongestRun;
  static constexpr int kSpinsForALead = 128;

  struct Cursor {
    uint64_t total = 0;  // Bytes of credit used so far.
    size_t offset = 0;

    // A record that hangs over the end uses up the lap, and no more.
    Cursor after(size_t record_bytes, size_t ring_bytes) const noexcept {
      if (offset + record_bytes >= ring_bytes) return {total + (ring_bytes - offset), 0};
      return {total + record_bytes, offset + record_bytes};
    }
  };

  uint64_t first_word_at(size_t offset) const noexcept {
    return load_acquire(reinterpret_cast<const uint64_t*>(ring_ + offset));
  }

  // Reading right behind a sender steals each cache line while the sender is still writing it,
  // which slows a stream severalfold. Returns false if the stream seems to have ended.
  bool let_sender_get_ahead() const {
    if (ring_bytes_ < 4 * kLead) return false;
    const size_t ahead = round_down((cursor_.offset + kLead) % ring_bytes_, kCacheLine);
    const auto written = [&] {
      return (first_word_at(ahead) | first_word_at(ahead + kRecordGrain) |
              first_word_at(ahead + 2 * kRecordGrain)) != 0;
    };
    if (!state_.router.waiter().spin_until(written, kSpinsForALead)) return false;
    // Each record says where the next starts, so without a prefetch the cache misses are serial.
    for (size_t at = kLongestRun; at < 2 * kLongestRun; at += kCacheLine) {
      __builtin_prefetch(ring_ + cursor_.offset + at);
    }
    return true;
  }

  Bytes next_run() const noexcept {
    const Head& first = Record(ring_ + cursor_.offset).head();
    size_t end = cursor_.offset + first.size();
    const size_t limit =
        std::min(ring_bytes_, cursor_.offset + std::min(kLongestRun, ring_bytes_ / 4));
    while (first.shape.kind == Kind::kActive && end < limit) {
      const Head next{std::bit_cast<Head::Shape>(first_word_at(end)), 0};
      if (next.shape.kind != Kind::kActive || next.shape.channel != first.shape.channel) break;
      end += next.size();
    }
    return {ring_ + cursor_.offset, ring_ + end};
  }

  State& state_;
  SendRing& answers_;
  std::byte* ring_;
  size_t ring_bytes_;
  Cursor cursor_;
  Cursor returned_;
  Pressure pressure_ = 0;
};

}  // namespace pgas::am
