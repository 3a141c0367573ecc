#pragma once

#include <algorithm>
#include <cstring>

#include "am/outbox.hpp"
#include "am/record.hpp"
#include "am/site.hpp"

namespace pgas::am {

// The ring in which one sender's records arrive, and the credits that go back for it.
//
// Free ring is all zeros, so the next record's first word is the only thing to watch, and a message
// costs one trip between caches.
class Inbox {
 public:
  Inbox(Site& site, int sender, Outbox& answers) noexcept
      : site_(site),
        answers_(answers),
        ring_(site.own<std::byte>(site.plan.ring(sender))),
        ring_bytes_(site.plan.ring_bytes) {}

  bool has_record() const noexcept { return first_word_at(cursor_.offset) != 0; }

  // Gives each record to `take`, which must copy what it keeps. Active messages of one channel
  // come in runs. It stops after a ring's worth, so that one sender cannot hold up the rest.
  template <class Take>
  void drain(Take take) {
    const uint64_t limit = cursor_.total + ring_bytes_;
    while (cursor_.total < limit && has_record()) {
      const Bytes run = next_run();
      take(Record(run.data()), run);
      cursor_ = cursor_.after(run.size(), ring_bytes_);
      if (cursor_.total - returned_.total >= ring_bytes_ / 4) return_credits();
    }
  }

  // What the sender was last asked to do. It has to be told when it may stop.
  Pressure pressure() const noexcept { return pressure_; }

  void return_credits() {
    const size_t consumed = cursor_.total - returned_.total;
    const size_t before_the_end = std::min(consumed, ring_bytes_ - returned_.offset);
    std::memset(ring_ + returned_.offset, 0, before_the_end);
    std::memset(ring_, 0, consumed - before_the_end);
    returned_ = cursor_;
    pressure_ = site_.backlog.pressure(site_.plan.backlog_bytes);
    answers_.answer(site_.plan.credit(site_.router.pe()), returned_.total | pressure_);
  }

 private:
  uint64_t first_word_at(size_t offset) const noexcept {
    return load_acquire(reinterpret_cast<const uint64_t*>(ring_ + offset));
  }

  Bytes next_run() const noexcept {
    const Head& first = Record(ring_ + cursor_.offset).head();
    size_t end = cursor_.offset + first.size();
    const size_t limit = std::min(ring_bytes_, cursor_.offset + ring_bytes_ / 4);
    while (first.shape.kind == Kind::kActive && end < limit) {
      const Head next{std::bit_cast<Head::Shape>(first_word_at(end)), 0};
      if (next.shape.kind != Kind::kActive || next.shape.channel != first.shape.channel) break;
      end += next.size();
    }
    return {ring_ + cursor_.offset, ring_ + end};
  }

  Site& site_;
  Outbox& answers_;
  std::byte* ring_;
  size_t ring_bytes_;
  Cursor cursor_;
  Cursor returned_;
  Pressure pressure_ = 0;
};

}  // namespace pgas::am
