#include "net/verbs/call_schedule.hpp"

#include <algorithm>

namespace pgas::verbs {

void CallSchedule::add(int pe, int failures, Clock::time_point now) {
  remove(pe);
  if (failures > 0) {
    const Clock::duration pause =
        std::min(kFirstPause * (1 << std::min(failures - 1, 16)), kLongestPause);
    now +=
        Clock::duration(std::uniform_int_distribution(pause.count() / 2, pause.count())(random_));
  }
  due_[pe] = now;
  queue_.emplace(now, pe);
}

void CallSchedule::remove(int pe) {
  turn_ends_.erase(pe);
  if (const auto entry = due_.extract(pe)) queue_.erase({entry.mapped(), pe});
}

std::optional<int> CallSchedule::next(Clock::time_point now) {
  if (next_due() > now) return std::nullopt;
  std::erase_if(turn_ends_, [&](const auto& turn) { return turn.second <= now; });
  const int pe = queue_.begin()->second;
  remove(pe);
  turn_ends_[pe] = now + kLongestTurn;
  return pe;
}

CallSchedule::Clock::time_point CallSchedule::next_due() const noexcept {
  if (queue_.empty()) return Clock::time_point::max();
  const Clock::time_point due = queue_.begin()->first;
  if (turn_ends_.size() < kMostUnderWay) return due;
  const auto end_of = [](const auto& turn) { return turn.second; };
  return std::max(due, std::ranges::min_element(turn_ends_, {}, end_of)->second);
}

}  // namespace pgas::verbs
