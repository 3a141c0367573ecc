#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "am/doorbells.hpp"
#include "am/record_queue.hpp"
#include "am/site.hpp"

namespace pgas::am {

// All that this PE sends to one other. It never waits.
//
// A record is queued while there is no credit for it, then staged, then posted. Records for a
// neighbour are staged in its ring, and those for another node in a private twin of the ring.
// Either way the receiver sees none of them until the first word of the first one is posted.
class Outbox {
 public:
  // A record's number, from 1 in the order of acceptance.
  using Ticket = uint64_t;

  enum class Haste { kNow, kBatch };

  Outbox(Site& site, int pe);

  Pressure pressure() const noexcept { return load_acquire(credit_) & kPressureBits; }

  // Whether send() would put a record of this size straight into the ring.
  bool takes_at_once(size_t bytes) const noexcept { return queue_.empty() && has_room(bytes); }

  // Always accepts the record, and is finished with its parts. Returns 0 if it has left or joined
  // a batch, and otherwise its ticket.
  [[gnu::always_inline]] Ticket send(const Draft& draft, Haste haste) {
    if (!takes_at_once(draft.size())) [[unlikely]]
      return enqueue(draft);
    stage(draft);
    if (haste == Haste::kBatch && staged_bytes_ < batch_bytes_) return 0;
    return flush() ? 0 : staged_;
  }

  // Any thread may ask.
  bool has_posted(Ticket ticket) const noexcept {
    return posted_.load(std::memory_order_acquire) >= ticket;
  }

  // Writes a word at the receiver, in order with other such words. It needs no credit.
  void answer(Location dest, uint64_t word);

  // Moves along whatever can move. Returns whether anything did.
  bool pump();

  bool idle() const noexcept { return staged_bytes_ == 0 && queue_.empty() && answers_.empty(); }

 private:
  bool has_room(size_t bytes) const noexcept {
    const uint64_t consumed = load_acquire(credit_) & ~kPressureBits;
    // What is staged must stay in one piece, so it has to leave before the next lap begins.
    const bool lap_unposted = staged_bytes_ != 0 && cursor_.offset == 0;
    return cursor_.after(bytes, ring_bytes_).total - consumed <= ring_bytes_ && !lap_unposted;
  }

  [[gnu::always_inline]] void stage(const Draft& draft) noexcept {
    if (staged_bytes_ == 0) {
      staged_offset_ = cursor_.offset;
      first_word_ = draft.write_rest(ring_ + cursor_.offset);
    } else {
      draft.write(ring_ + cursor_.offset);
    }
    staged_bytes_ += draft.size();
    cursor_ = cursor_.after(draft.size(), ring_bytes_);
    ++staged_;
  }

  // Returns false if the network refused.
  bool flush() {
    if (!doorbells_) [[unlikely]]
      return flush_to_network();
    apply(AtomicOp::kSet, ring_ + staged_offset_, first_word_);
    doorbells_->ring(own_pe_);
    wake_word_->wake();
    note_posted();
    return true;
  }

  void note_posted() noexcept {
    staged_bytes_ = 0;
    posted_.store(staged_, std::memory_order_release);
  }

  bool flush_to_network();
  Ticket enqueue(const Draft& draft);
  bool post_answers();

  Site& site_;
  int pe_;
  int own_pe_;
  size_t ring_bytes_;
  size_t batch_bytes_;
  const uint64_t* credit_;
  std::byte* ring_;
  WakeWord* wake_word_;                 // These two are for a neighbour,
  std::optional<Doorbells> doorbells_;  //
  std::unique_ptr<std::byte[]> twin_;   // and this is for a PE on another node.

  Cursor cursor_;
  size_t staged_offset_ = 0;
  size_t staged_bytes_ = 0;
  uint64_t first_word_ = 0;
  Ticket staged_ = 0;
  std::atomic<Ticket> posted_ = 0;

  RecordQueue queue_;
  size_t queued_records_ = 0;
  std::vector<std::pair<Location, uint64_t>> answers_;  // Refused by the network.
};

}  // namespace pgas::am
