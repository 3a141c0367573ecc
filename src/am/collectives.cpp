#include "am/collectives.hpp"

namespace pgas::am {

void Collectives::start(Messenger& messenger, const coll::Team& team, const CollectiveArgs& errand,
                        Request& request) {
  const std::lock_guard lock(mutex_);
  if (spare_.empty()) spare_.emplace_back(messenger, team.router());
  Queue& queue = queues_[team.slot()];
  spare_.front().start(team, queue.turns++, errand, request);
  queue.waiting.splice(queue.waiting.end(), spare_, spare_.begin());
  if (std::ranges::find(busy_, &queue) == busy_.end()) busy_.push_back(&queue);
  any_busy_ = true;
  advance(queue);
}

bool Collectives::advance() {
  if (!any_busy_.load(std::memory_order_relaxed)) return false;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  bool moved = false;
  for (Queue* queue : busy_) moved |= advance(*queue);
  std::erase_if(busy_, [](const Queue* queue) { return queue->waiting.empty(); });
  any_busy_ = !busy_.empty();
  return moved;
}

// All members start them in the same order, so the oldest is among those that each one advances.
bool Collectives::advance(Queue& queue) {
  bool moved = false;
  size_t advancing = 0;
  for (auto next = queue.waiting.begin();
       next != queue.waiting.end() && advancing < kMostAdvancing;) {
    const auto collective = next++;
    moved |= collective->advance();
    if (collective->is_over()) {
      spare_.splice(spare_.begin(), queue.waiting, collective);
      if (spare_.size() > kMostSpare) spare_.pop_back();
    } else {
      ++advancing;
    }
  }
  return moved;
}

bool Collectives::any_under_way() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(busy_, [](const Queue* queue) { return !queue->waiting.empty(); });
}

bool Collectives::try_retire(const coll::Team& team) {
  const std::lock_guard lock(mutex_);
  const auto entry = queues_.find(team.slot());
  if (entry == queues_.end()) return true;
  if (!entry->second.waiting.empty()) return false;
  entry->second.turns = 0;
  return true;
}

}  // namespace pgas::am
