#pragma once

#include <cstddef>
#include <cstdint>

#include "core/config/settings.hpp"
#include "memory/segment.hpp"

namespace pgas::am {

// The sizes that messages work with, and where their parts lie in the library segment.
//
// Each PE has a mailbox for every possible sender. The memory is sparse, and a mailbox is not
// touched, even to read, until its sender has used it.
struct Layout {
  // How many large sends a PE can have under way.
  static constexpr uint32_t kFinSlots = 1U << 18;

  // The words at the start of a mailbox, in which its sender acknowledges the reverse traffic.
  struct alignas(2 * kCacheLine) Answers {
    uint64_t credit;   // Ring bytes consumed, with Pressure in the low bits.
    uint64_t replies;  // A ReplyLink to the newest reply in a FIN slot.
  };

  Layout(const Settings& settings, int pes, LibrarySegment& segment);

  // Credits go back for so much of a ring, and at the end of a lap.
  size_t quarter_ring() const noexcept { return ring_bytes / 4; }

  // It may be longer than a small ring, so that the eager limit need not fall as a job grows.
  size_t largest_record() const noexcept;

  // A record never wraps: the last of a lap may hang over the ring's end.
  size_t ring_with_overhang() const noexcept { return ring_bytes + largest_record(); }

  static constexpr size_t kIdentityBytes = 2 * kCacheLine;
  static constexpr size_t kDoorbellHeaderBytes = 4 * kCacheLine;

  Location mark(int sender) const noexcept { return marks_ + word(sender); }
  Location reply(uint32_t number) const noexcept { return fin_slots_ + word(number); }
  Location credit(int sender) const noexcept { return mailbox(sender) + offsetof(Answers, credit); }
  Location replies(int sender) const noexcept {
    return mailbox(sender) + offsetof(Answers, replies);
  }
  Location ring(int sender) const noexcept { return mailbox(sender) + sizeof(Answers); }

  int n_pes;
  size_t ring_bytes;
  size_t eager_limit;
  size_t doorbells;
  size_t fragment_bytes;
  size_t backlog_bytes;

  // `identity` has the lowest offset of all the parts.
  Location identity;
  Location doorbell_header;
  Location doorbell_queue;
  Location copy_ring;

 private:
  static size_t word(size_t index) noexcept { return index * sizeof(uint64_t); }
  Location mailbox(int sender) const noexcept {
    return mailboxes_ + static_cast<size_t>(sender) * (sizeof(Answers) + ring_with_overhang());
  }

  Location marks_;
  Location fin_slots_;
  Location mailboxes_;
};

}  // namespace pgas::am
