// When a program hands over to the service thread, on given times.
#include "net/attendance.hpp"

#include <gtest/gtest.h>

namespace pgas::net {
namespace {

using namespace std::chrono_literals;

struct Program {
  // Returns how many of these waits, which take no time, end with a handover.
  int wait(int times) {
    int handovers = 0;
    for (; times > 0; --times) {
      attendance.note_polls_to_come();
      attendance.note_leaving(now);
      listens = attendance.wants_handover();
      if (listens) attendance.note_handover(), ++handovers;
    }
    return handovers;
  }
  Attendance::Look look_after(std::chrono::nanoseconds time) {
    return attendance.look(now += time, listens, false);
  }

  Attendance attendance;
  Attendance::Clock::time_point now{1h};
  bool listens = true;
};

TEST(Attendance, AProgramThatComputesHandsOverAtEveryWait) {
  Program program;
  for (int step = 0; step < 100; ++step) {
    EXPECT_EQ(program.wait(5), 5);
    EXPECT_FALSE(program.look_after(Attendance::kTick).attends);
  }
}

TEST(Attendance, OneThatOnlyWaitsIsSparedAndItsLeavingIsSeenAtTheNextLook) {
  Program program;
  EXPECT_EQ(program.wait(1000), 16);
  EXPECT_TRUE(program.look_after(10us).attends);
  EXPECT_EQ(program.wait(1000), 0);
  const Attendance::Look look = program.look_after(1ms);
  EXPECT_TRUE(!look.attends && look.left_unseen);
  EXPECT_EQ(program.wait(1), 1);
}

TEST(Attendance, ItHandsOverForLongerOnceAPeerHasWaited) {
  Program program;
  for (int step = 0; step < 2; ++step) {
    program.wait(500);
    ASSERT_TRUE(program.look_after(1ms).left_unseen);
    program.attendance.note_neglect();
  }
  EXPECT_EQ(program.wait(500), 500);
}

TEST(Attendance, PollsOfLongAgoCountForNothing) {
  Program program;
  program.attendance.note_polls_to_come();
  EXPECT_FALSE(program.look_after(1s).attends);
}

TEST(Attendance, OneThatOnlySendsCountsAsPollingForOneTick) {
  Program program;
  program.attendance.note_polls_to_come();
  const auto attends = [&] {
    return program.attendance.look(program.now += Attendance::kTick, false, true).attends;
  };
  EXPECT_TRUE(attends());
  EXPECT_TRUE(attends());
  EXPECT_FALSE(attends());
}

}  // namespace
}  // namespace pgas::net
