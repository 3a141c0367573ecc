#include "am/layout.hpp"

#include <algorithm>

#include "am/mailbox/record.hpp"
#include "am/rendezvous/copy_ring.hpp"

namespace pgas::am {
namespace {

// Keeps every mailbox, and so every ring, on its own pair of cache lines.
constexpr size_t kRingGrain = 8 * kCacheLine;

// Every mailbox can take a payload of this size.
constexpr size_t kMediumPayload = 16 * kKiB;

size_t default_ring_bytes(int n_pes) {
  return std::clamp(4 * kMiB / static_cast<size_t>(n_pes), 8 * kKiB, 128 * kKiB);
}

}  // namespace

Layout::Layout(const Settings& settings, int pes, LibrarySegment& segment)
    : n_pes(pes),
      ring_bytes(round_down(settings.mailbox_bytes.value_or(default_ring_bytes(pes)), kRingGrain)),
      eager_limit(std::min(settings.eager_limit, largest_record() - sizeof(Head) - kLargestHeader)),
      doorbells(settings.doorbells),
      fragment_bytes(settings.fragment_bytes),
      backlog_bytes(settings.backlog_bytes),
      identity(segment.reserve(kIdentityBytes)),
      doorbell_header(segment.reserve(kDoorbellHeaderBytes)),
      doorbell_queue(segment.reserve(doorbells * sizeof(uint32_t))),
      copy_ring(segment.reserve(sizeof(CopyRing))),
      marks_(segment.reserve(word(pes))),
      fin_slots_(segment.reserve(word(2 * kFinSlots))),
      mailboxes_(
          segment.reserve(static_cast<size_t>(pes) * (sizeof(Answers) + ring_with_overhang()))) {}

size_t Layout::largest_record() const noexcept {
  static_assert(sizeof(Head) + kLargestHeader <= 4 * kCacheLine);
  return std::max(quarter_ring(), kMediumPayload + 4 * kCacheLine);
}

}  // namespace pgas::am
