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

TEST(Findings, SayHowFullThePacksWere) {
  Profile profile(2);
  const auto count = [&](std::string_view name, uint64_t each) {
    const auto index =
        std::ranges::find(kCounterNames, name, &CounterName::name) - kCounterNames.begin();
    for (Profile::Pe& pe : profile.pes) pe.counters.at(static_cast<size_t>(index)) = each;
  };
  for (Profile::Pe& pe : profile.pes) pe.elapsed = 1;
  count("net.bundles", 10);
  count("net.bundle_records", 625);
  count("net.bundle_bytes", 10'000);
  count("net.bundle_room", 20'000);
  EXPECT_THAT(findings_of(profile),
              ElementsAre("20 packs went to other nodes. On average each had 62.5 operations or "
                          "strided rows, and was 50% full."));
}

}  // namespace
}  // namespace pgas::debug
