// Which patterns of small operations are taken for a burst, on given times.
#include "net/burst.hpp"

#include <gtest/gtest.h>

namespace pgas::net {
namespace {

using namespace std::chrono_literals;
using Duration = std::chrono::nanoseconds;

constexpr Duration kHold = 200us;

struct Program {
  // Makes so many operations, each after `work`. Returns how many were held.
  int run(int operations, Duration work) {
    int held = 0;
    for (; operations > 0; --operations) {
      now += work;
      if (burst.judge(now) == Burst::Verdict::kYes) {
        burst.count(1);
        ++held;
      } else {
        burst.sent(now += send);
      }
    }
    return held;
  }

  Duration send;
  Burst burst{kHold};
  Burst::Clock::time_point now{1h};
};

TEST(Burst, BeginsAfterThreeOperationsAndAgainAfterAWaitOrAPause) {
  for (const Duration send : {Duration(100ns), Duration(6us), Duration(5ms)}) {
    Program program{send};
    EXPECT_EQ(program.run(10'000, 10ns), 10'000 - 3);
    program.burst.end();
    EXPECT_EQ(program.run(10'000, 10ns), 10'000 - 3);
    program.now += 1ms;
    EXPECT_EQ(program.run(10'000, 10ns), 10'000 - 3);
  }
}

TEST(Burst, IsNoPingPongThatPollsItsOwnMemory) {
  EXPECT_EQ(Program{6us}.run(1000, 14us), 0);
  EXPECT_EQ(Program{100ns}.run(1000, 2us), 0);
}

// Until it says no, each operation pays for the clock.
TEST(Burst, SaysNoToOperationsThatComeFarApart) {
  Program program{100ns};
  program.run(1, 10ns);
  EXPECT_EQ(program.burst.judge(program.now + 2 * kHold), Burst::Verdict::kNo);
}

TEST(Burst, EndsWhenTheProgramSlowsDown) {
  Program program{100ns};
  program.run(100'000, 10ns);
  EXPECT_LE(program.run(1000, 10us), 2 * kHold / 10us);
}

// Each round has eight puts, and then an answer that can come only once the last has left.
TEST(Burst, SeldomHoldsUpAProgramThatWaitsUnseen) {
  Program program{6us};
  int rounds_held_up = 0;
  for (int round = 0; round < 1000; ++round) {
    const bool held = program.run(8, 10ns) > 0;
    rounds_held_up += held ? 1 : 0;
    program.now += 20us + (held ? kHold : 0ns);
  }
  EXPECT_LT(rounds_held_up, 50);
  EXPECT_GT(program.run(1000, 10ns), 700);
}

}  // namespace
}  // namespace pgas::net
