#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <unordered_map>

namespace pgas::verbs {

// Says when to call each peer. A port's connection manager has room for 512 datagrams, and drops
// the rest, so all PEs of a job must not make all their calls at once, or all again at once.
class CallSchedule {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t kMostUnderWay = 16;
  // A call to a stopped PE has no end, and must not keep others waiting. This is enough for the
  // kernel to send a lost request once more.
  static constexpr std::chrono::seconds kLongestTurn{5};
  static constexpr std::chrono::milliseconds kFirstPause{50};
  static constexpr std::chrono::milliseconds kLongestPause{2000};

  explicit CallSchedule(unsigned seed) : random_(seed) {}

  // In place of any earlier call to `pe`. Each failure doubles the pause before it.
  void add(int pe, int failures, Clock::time_point now);
  void remove(int pe);

  // A peer to call now. The call is under way until the peer is added or removed.
  std::optional<int> next(Clock::time_point now);

  // When next() will have a peer, at the latest.
  Clock::time_point next_due() const noexcept;

 private:
  std::mt19937 random_;
  std::set<std::pair<Clock::time_point, int>> queue_;
  std::unordered_map<int, Clock::time_point> due_;
  std::map<int, Clock::time_point> turn_ends_;
};

}  // namespace pgas::verbs
