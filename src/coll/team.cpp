#include "coll/team.hpp"

#include "coll/reduce.hpp"

namespace pgas::coll {
namespace {

// Above this, reading every member's slot costs more than the node tree does. But PEs that share
// cores must be scheduled once for each trip, so they stay with the slots. The finalize team does
// not: in its two trips, a page fault for each member's slot would cost far more.
constexpr int kMostMembersOnSlots = 16;

struct Area {
  ShmSlots::Pair slots;
  std::array<std::byte, Group::kSharedBytes> shared;
  Team::Values values;
};
static_assert(sizeof(Area) <= Team::kAreaBytes && Team::kAreaBytes % alignof(Area) == 0);

}  // namespace

Team::Team(const Setup& setup, const Members& members, int slot, Location area, uint64_t last_turn)
    : Group(setup, members), slot_(slot), area_(area) {
  bind(area + offsetof(Area, shared), key_for(0));
  if (hierarchy().spans_nodes()) return;
  if (size() <= kMostMembersOnSlots || (router().waiter().oversubscribed() && slot != kMaxTeams)) {
    slots_ = &own_slots_.emplace(router(), members, area + offsetof(Area, slots), last_turn);
  }
}

Team::Values Team::allreduce(const Values& values, const Operator& op) {
  const Location where = area_ + offsetof(Area, values);
  auto& shared = *reinterpret_cast<Values*>(router().addresses().local(where));
  shared = values;
  reduce(*this, where, where, values.size(), op, Scan::kNo);
  return shared;
}

// The slots must stay as they are: a slower member may yet read them.
uint64_t Team::retire() {
  sync();
  return own_slots_ ? own_slots_->last_turn() : 0;
}

}  // namespace pgas::coll
