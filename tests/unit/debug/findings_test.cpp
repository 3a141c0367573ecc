// What a profile says of given times. A real run's times depend on the load of the machine.
#include <gmock/gmock.h>

#include "debug/profile/profile.hpp"

namespace pgas::debug {
namespace {

using testing::ElementsAre;

// PE 1 computes for one second of its run, and the others only wait. Times are in seconds.
Profile with_one_busy_pe(double own_elapsed, double others_elapsed) {
  Profile profile(256);
  for (Profile::Pe& pe : profile.pes) {
    pe.elapsed = others_elapsed;
    pe.time = {others_elapsed, others_elapsed};
  }
  profile.pes[1].elapsed = own_elapsed;
  profile.pes[1].time = {own_elapsed - 1, own_elapsed - 1};
  return profile;
}

TEST(Findings, GiveSharesOfEachPesOwnRun) {
  for (const double others_elapsed : {1.5, 2.0, 3.0}) {
    EXPECT_THAT(findings_of(with_one_busy_pe(2, others_elapsed)),
                ElementsAre("The work is uneven: PE 1 computes for 50% of the run and the others "
                            "for 0%, so they wait for 100% of it."));
  }
}

TEST(Findings, CallWorkUnevenFromATenthOfTheRunOn) {
  const auto says_uneven = testing::Contains(testing::StartsWith("The work is uneven"));
  EXPECT_THAT(findings_of(with_one_busy_pe(9, 9)), says_uneven);
  EXPECT_THAT(findings_of(with_one_busy_pe(11, 11)), testing::Not(says_uneven));
}

}  // namespace
}  // namespace pgas::debug
