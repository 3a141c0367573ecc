#include "net/verbs/call_schedule.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace pgas::verbs {
namespace {

using namespace std::chrono_literals;
using Clock = CallSchedule::Clock;

constexpr Clock::time_point kStart{1h};

std::vector<int> calls_at(CallSchedule& schedule, Clock::time_point now) {
  std::vector<int> pes;
  while (const auto pe = schedule.next(now)) pes.push_back(*pe);
  return pes;
}

CallSchedule storm() {
  CallSchedule schedule(1);
  for (int pe = 0; pe < 1000; ++pe) schedule.add(pe, 0, kStart);
  return schedule;
}

TEST(Calls, StartOnlyAsOthersEnd) {
  CallSchedule schedule = storm();
  EXPECT_EQ(calls_at(schedule, kStart).size(), CallSchedule::kMostUnderWay);
  schedule.remove(3);
  schedule.add(4, 1, kStart);
  EXPECT_EQ(calls_at(schedule, kStart), (std::vector{16, 17}));
}

TEST(Calls, ThatNeverEndHoldOthersUpForOneTurn) {
  CallSchedule schedule = storm();
  calls_at(schedule, kStart);
  const Clock::time_point end = kStart + CallSchedule::kLongestTurn;
  EXPECT_EQ(schedule.next_due(), end);
  EXPECT_TRUE(calls_at(schedule, end - 1ms).empty());
  EXPECT_EQ(calls_at(schedule, end).size(), CallSchedule::kMostUnderWay);
}

TEST(Calls, ThatThePeerHasMadeNeedlessAreDropped) {
  CallSchedule schedule(1);
  schedule.add(7, 0, kStart);
  schedule.add(7, 3, kStart);
  schedule.remove(7);
  EXPECT_EQ(schedule.next_due(), Clock::time_point::max());
}

TEST(Pauses, DoubleUpToALimitAndDifferBetweenPes) {
  Clock::duration longest = CallSchedule::kFirstPause;
  CallSchedule one(1);
  CallSchedule other(2);
  for (int failures = 1; failures < 100; ++failures) {
    one.add(7, failures, kStart);
    other.add(7, failures, kStart);
    EXPECT_GE(one.next_due() - kStart, longest / 2);
    EXPECT_LE(one.next_due() - kStart, longest);
    EXPECT_NE(one.next_due(), other.next_due());
    EXPECT_EQ(one.next(one.next_due() - 1ns), std::nullopt);
    longest = std::min<Clock::duration>(2 * longest, CallSchedule::kLongestPause);
  }
}

}  // namespace
}  // namespace pgas::verbs
