#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "am/collective.hpp"

namespace pgas::am {

// This PE's collectives that run over messages, in one queue for each team. Any thread may call
// anything, and nothing here waits.
class Collectives {
 public:
  void start(Messenger& messenger, const coll::Team& team, const CollectiveArgs& errand,
             Request& request);

  // Returns whether anything happened.
  bool advance();

  bool any_under_way();

  // Returns false while the team has some under way. Otherwise its slot is ready for another.
  bool try_retire(const coll::Team& team);

 private:
  // Of each team. This bounds the work of a poll, and the payloads that are lent at a time.
  static constexpr size_t kMostAdvancing = 8;

  // Each keeps its scratch memory.
  static constexpr size_t kMostSpare = 2 * kMostAdvancing;

  struct Queue {
    std::list<Collective> waiting;
    uint32_t turns = 0;
  };

  bool advance(Queue& queue);

  std::mutex mutex_;
  std::unordered_map<int, Queue> queues_;  // By slot.
  std::vector<Queue*> busy_;
  std::atomic<bool> any_busy_ = false;
  std::list<Collective> spare_;
};

}  // namespace pgas::am
