#include "coll/shm_slots.hpp"

#include <algorithm>

#include "rma/finalize_watch.hpp"

namespace pgas::coll {
namespace {

constexpr size_t kBytesWorthReading = 16 * kKiB;
constexpr size_t kBytesBesideTheTurn = kCacheLine - offsetof(ShmSlots::Slot, payload);

}  // namespace

ShmSlots::ShmSlots(Router& router, const Members& members, Location slots, uint64_t last_turn)
    : router_(router),
      waiter_(router.waiter()),
      own_(reinterpret_cast<Pair*>(router.addresses().local(slots))),
      turn_(last_turn),
      capacity_(std::clamp(kBytesWorthReading / static_cast<size_t>(members.size()),
                           kBytesBesideTheTurn, kPayloadBytes)) {
  for (int rank = 0; rank < members.size(); ++rank) {
    const int pe = members.pe(rank);
    by_rank_.push_back(reinterpret_cast<const Pair*>(router.addresses().direct(slots, pe)));
    if (pe == router.pe()) continue;
    others_.push_back({by_rank_.back(), router.addresses().wake_word(pe), pe});
  }
}

// Checks all late members for finalize, a few at a time, as the first one may only be computing.
void ShmSlots::await_latecomers(std::span<const Other> late) const {
  constexpr size_t kMembersPerLook = 4;
  FinalizeLookout lookout(router_, FinalizeWatch::Need::kBlockingCollective);
  waiter_.until([&] {
    while (!late.empty() && late.front().has_reached(turn_)) late = late.subspan(1);
    if (late.empty()) return true;
    if (!lookout.is_due()) return false;
    for (size_t index = 0; index < std::min(kMembersPerLook, late.size()); ++index) {
      const Other& other = late[(lookout.looks() * kMembersPerLook + index) % late.size()];
      lookout.require(other.pe, [&] { return other.has_reached(turn_); });
    }
    return false;
  });
}

}  // namespace pgas::coll
