#include "coll/team.hpp"

#include "coll/reduce.hpp"

namespace pgas::coll {
namespace {

// Above this, reading every member's note costs more than the rounds do. But PEs that share cores
// must be scheduled once for each round, so they stay with the board.
constexpr int kLargestBoardSync = 16;

bool all_on_this_node(const Router& router, const PeSet& members) {
  for (int rank = 0; rank < members.size; ++rank) {
    if (!router.on_this_node(members.pe(rank))) return false;
  }
  return true;
}

}  // namespace

struct Team::Area {
  struct alignas(kCacheLine) Counter {
    uint64_t arrivals;
  };

  Board::Notes notes;
  std::array<Counter, kMaxRounds> rounds;
  std::array<std::byte, kSpareBytes> spare;
  Votes votes;
};

Team::Team(Router& router, PeSet members, int slot, uint64_t last_turn)
    : Group(router, members), slot_(slot) {
  static_assert(sizeof(Area) <= layout::kTeamAreaBytes);
  if (all_on_this_node(router, members)) {
    board_.emplace(router, members, area() + offsetof(Area, notes), last_turn);
    sync_on_board_ = members.size <= kLargestBoardSync || router.waiter().crowded();
  }
}

Location Team::area() const noexcept {
  return layout::kTeamAreas + static_cast<size_t>(slot_) * layout::kTeamAreaBytes;
}

Location Team::spare() const noexcept { return area() + offsetof(Area, spare); }

void Team::sync_in_rounds() {
  const uint64_t arrivals = ++syncs_in_rounds_;
  disseminate(area() + offsetof(Area, rounds), sizeof(Area::Counter),
              [&](Location counter) { await_count(counter, arrivals); });
}

Team::Votes Team::count(const Votes& votes, const Kernel& kernel) {
  const Location where = area() + offsetof(Area, votes);
  auto& shared = *reinterpret_cast<Votes*>(router().addresses().local(where));
  shared = votes;
  reduce(*this, where, where, votes.size(), kernel, Span::kAll);
  return shared;
}

uint64_t Team::retire() {
  sync();
  // Every addition to our counters has been waited for, so none is still on its way. The notes
  // must stay: a slower member may yet read them.
  reinterpret_cast<Area*>(router().addresses().local(area()))->rounds = {};
  return board_ ? board_->last_turn() : 0;
}

}  // namespace pgas::coll
