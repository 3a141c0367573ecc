#pragma once

#include <array>
#include <cstdlib>
#include <list>
#include <memory>
#include <optional>
#include <utility>

#include "am/mailbox/doorbells.hpp"
#include "am/mailbox/record_queue.hpp"
#include "am/state.hpp"
#include "core/destroyer.hpp"
#include "core/progress/request.hpp"

namespace pgas::am {

// All that this PE sends to one other. It never waits.
//
// A record is queued while there is no credit for it, then staged, then posted. Records for a
// neighbour are staged in its ring, and those for another node in a private copy, `twin_`. Either
// way the receiver sees no staged record until the oldest one's first word is written.
class SendRing {
 public:
  // Identifies a record that could not leave at once, for finish_when_posted().
  using Ticket = uint64_t;

  enum class FlushMode { kNow, kBatch };

  SendRing(State& state, int pe);

  Pressure pressure() const noexcept { return load_acquire(credit_) & kPressureBits; }

  // Whether send() would put a record of this size straight into the ring.
  bool takes_at_once(size_t bytes) const noexcept { return queue_.empty() && has_room(bytes); }

  // Always accepts the record, and its buffers may be reused on return. Returns 0 if the record has
  // left or joined a batch, and otherwise its ticket.
  Ticket send(const SendDescriptor& message, FlushMode flush_mode);

  // The fast path, for a record that fits in the clearance that the last send() worked out.
  [[gnu::always_inline]] bool try_send(const SendDescriptor& message,
                                       FlushMode flush_mode) noexcept {
    const size_t end = end_ + message.size();
    if (end > clearance_[static_cast<size_t>(flush_mode)]) [[unlikely]]
      return false;
    std::byte* place = ring_ + std::exchange(end_, end);
    __builtin_prefetch(place + prefetch_distance_, 1);
    if (flush_mode == FlushMode::kBatch) {
      message.write(place);
    } else {
      publish(place, message.write_rest(place));
    }
    return true;
  }

  // Called when a record arrives from this peer, which suggests a ping-pong and not a stream.
  void note_reply() noexcept {
    answered_ = true;
    prefetch_distance_ = 0;
  }

  // For the ticket that send() has just returned: finishes `request` when that record has left.
  void finish_when_posted(Ticket ticket, Request& request) {
    senders_.emplace_back(ticket, &request);
  }

  // Writes a word at the receiver, in order with other such words. It needs no credit.
  void answer(Location dest, uint64_t word) const { state_.router.put_notify(pe_, dest, word); }

  // Moves along whatever can move. Returns whether anything did.
  bool pump();

  bool idle() const noexcept { return !staged_ && queue_.empty(); }

 private:
  // The records from `offset` to `end_`.
  struct Staged {
    size_t offset;
    uint64_t first_word;
  };

  // Makes a record visible to a receiver on this node.
  [[gnu::always_inline]] void publish(std::byte* record, uint64_t first_word) noexcept {
    apply(AtomicOp::kSet, record, first_word);
    doorbells_->ring(own_pe_);
    wake_word_->wake();
  }

  size_t end_of_credit() const noexcept;
  bool has_room(size_t bytes) const noexcept;
  void stage(const SendDescriptor& message) noexcept;
  bool flush();
  Ticket enqueue(const SendDescriptor& message);
  void clear_the_way() noexcept;

  // Offsets in the ring. Once `end_` reaches the ring's size, the next flush() starts a new lap.
  size_t end_ = 0;
  std::array<size_t, 2> clearance_{};  // For each FlushMode.
  size_t prefetch_distance_ = 0;
  std::byte* ring_;
  int own_pe_;
  WakeWord* wake_word_;
  std::optional<Doorbells> doorbells_;                     // Only for a neighbour.
  std::unique_ptr<std::byte, Destroyer<std::free>> twin_;  // Only for a PE on another node.

  State& state_;
  int pe_;
  const uint64_t* credit_;
  uint64_t earlier_laps_ = 0;  // In bytes.
  bool answered_ = true;

  std::optional<Staged> staged_;
  Ticket last_staged_ = 0;
  Ticket posted_ = 0;
  std::list<std::pair<Ticket, Request*>> senders_;  // Oldest first.
  RecordQueue queue_;
  size_t queued_records_ = 0;
};

}  // namespace pgas::am
