#include "coll/board.hpp"

#include <algorithm>

namespace pgas::coll {
namespace {

constexpr size_t kBytesWorthReading = 16 * kKiB;
constexpr size_t kBytesBesideTheTurn = kCacheLine - offsetof(Board::Note, payload);

}  // namespace

Board::Board(Router& router, const Members& members, Location notes, uint64_t last_turn)
    : router_(router),
      waiter_(router.waiter()),
      own_(reinterpret_cast<Notes*>(router.addresses().local(notes))),
      turn_(last_turn),
      capacity_(std::clamp(kBytesWorthReading / static_cast<size_t>(members.size()),
                           kBytesBesideTheTurn, kNoteBytes)) {
  for (int rank = 0; rank < members.size(); ++rank) {
    const int pe = members.pe(rank);
    by_rank_.push_back(reinterpret_cast<const Notes*>(router.addresses().direct(notes, pe)));
    if (pe == router.pe()) continue;
    others_.push_back({by_rank_.back(), router.addresses().wake_word(pe), pe});
  }
}

// A few members at each look, and all in turn: the first that is missing may only be computing.
void Board::require_arrivals(const FinalizeLookout& lookout) const {
  constexpr size_t kMembersPerLook = 4;
  for (size_t index = 0; index < std::min(kMembersPerLook, others_.size()); ++index) {
    const Other& other = others_[(lookout.looks() * kMembersPerLook + index) % others_.size()];
    lookout.require(other.pe, [&] { return other.has_reached(turn_); });
  }
}

}  // namespace pgas::coll
