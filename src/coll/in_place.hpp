// The collectives of <shmemx.h>, which work in place on any memory. Neighbours cannot read that,
// and a non-blocking one cannot wait for them, so here the node's level is a schedule too.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "coll/team.hpp"

namespace pgas::coll {

// A blocking broadcast or reduction. The operator need not commute.
void run_in_place(Team& team, const CollectiveArgs& args);

// The same, if one exchange of the team's slots can do it. All members give the same answer.
bool try_on_slots(Team& team, const CollectiveArgs& args);

// This PE's non-blocking collectives, in one queue for each team. Any thread may call anything, and
// nothing here waits.
class NonblockingCollectives {
 public:
  // A barrier, a broadcast or a reduction. It completes one of the request's pending operations.
  void start(const Team& team, const CollectiveArgs& args, Request& request);

  // Returns whether anything happened.
  bool advance();

  bool any_under_way();

  // Returns false while the team has some under way. Otherwise its slot is ready for another.
  bool try_retire(const Team& team);

 private:
  // Of each team. This bounds the work of a poll, and the rendezvous that are open at a time.
  static constexpr size_t kMostAdvancing = 8;

  // Each keeps its scratch memory.
  static constexpr size_t kMostSpare = 2 * kMostAdvancing;

  struct Started {
    explicit Started(const Setup& setup) noexcept
        : executor(setup, FinalizeWatch::Need::kNonblockingCollective) {}

    Executor executor;
    Request* request = nullptr;
  };

  struct Queue {
    std::list<Started> waiting;
    uint32_t started = 0;
  };

  bool advance(Queue& queue);

  std::mutex mutex_;
  std::unordered_map<int, Queue> queues_;  // By slot.
  std::vector<Queue*> busy_;
  std::atomic<bool> any_busy_ = false;
  std::list<Started> spare_;
};

}  // namespace pgas::coll
