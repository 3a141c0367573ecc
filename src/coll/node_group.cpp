#include "coll/node_group.hpp"

namespace pgas::coll {
namespace {

// Above this, reading every member's note costs more than the rounds do. But PEs that share cores
// must be scheduled once for each round, so they stay with the board.
constexpr int kLargestBoardSync = 16;

}  // namespace

NodeGroup::NodeGroup(Router& router, const Members& members, Location area, Location spare,
                     uint64_t last_turn)
    : Group(router, members, spare),
      area_(area),
      board_(router, members, area + offsetof(Area, notes), last_turn),
      sync_on_board_(members.size() <= kLargestBoardSync || router.waiter().oversubscribed()) {}

void NodeGroup::sync_in_rounds() {
  const uint64_t arrivals = ++syncs_in_rounds_;
  disseminate(area_ + offsetof(Area, rounds), sizeof(Area::Counter),
              [&](Location counter, int from) { await_count(counter, arrivals, from); });
}

uint64_t NodeGroup::retire() noexcept {
  // Every addition to our counters has been waited for, so none is still on its way. The notes
  // must stay: a slower member may yet read them.
  reinterpret_cast<Area*>(router().addresses().local(area_))->rounds = {};
  return board_.last_turn();
}

}  // namespace pgas::coll
