// --shuffle exposes races that shared memory hides.
#include "places.h"

namespace jobs {
namespace {

constexpr int kStale = 3;
constexpr int kSeeds = 10;

std::string shuffled(int seed, const std::string& scenario) {
  return "oshrun -n 3 --shuffle=" + std::to_string(seed) + " program " + scenario;
}

void expect_exposed(const std::string& race) {
  EXPECT_TRUE(printed(run("oshrun -n 3 program " + race), ""));
  int exposed = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    exposed += run(shuffled(seed, race)).status == kStale ? 1 : 0;
    EXPECT_TRUE(ended(run(shuffled(seed, race + " mended")), 0, "*repeats it\n"));
  }
  EXPECT_GE(exposed, kSeeds - 1);
}

TEST(Shuffle, ExposesAMissingFence) { expect_exposed("missing_fence set"); }
TEST(Shuffle, OrdersASwapOnlyAfterAFence) { expect_exposed("missing_fence swap"); }
TEST(Shuffle, OrdersAStoreOnlyAfterAFence) { expect_exposed("missing_fence store"); }
TEST(Shuffle, ExposesAMissingQuiet) { expect_exposed("missing_quiet"); }
TEST(Shuffle, ExposesAFenceThatShouldBeAQuiet) { expect_exposed("fence_for_quiet"); }
TEST(Shuffle, ExposesAQuietOnTheWrongContext) { expect_exposed("quiet_on_another_context"); }
TEST(Shuffle, FillsAGetLate) { expect_exposed("early_use_of_a_get"); }
TEST(Shuffle, ReadsASourceLate) { expect_exposed("early_reuse_of_a_source"); }

TEST(Shuffle, DeliversWhileTheProgramStaysOutOfTheLibrary) {
  EXPECT_TRUE(ended(run("oshrun -n 2 --shuffle program spin_on_memory"), 0, "*repeats it\n"));
}

TEST(BetweenNodes, ShuffledTransfersArriveUnasked) {
  EXPECT_TRUE(
      ended(run(kApart + "oshrun -n 2 --shuffle program spin_on_memory"), 0, "*repeats it\n"));
}

TEST(Shuffle, PrintsASeedThatRepeatsItsChoices) {
  const Result first = run("oshrun -n 1 --shuffle program order_of_arrival");
  ASSERT_TRUE(ended(first, 0, "pgas: PE 0: shuffling with seed *; --shuffle=* repeats it\n"));
  const long seed = number_after(first.err, "--shuffle=");
  const auto order_for = [](long it) {
    return run("PGAS_SHUFFLE=" + std::to_string(it) + " program order_of_arrival").out;
  };
  EXPECT_EQ(order_for(seed), first.out);
  EXPECT_NE(order_for(seed + 1), first.out);
}

TEST(Shuffle, RefusesABadSeed) {
  EXPECT_TRUE(ended(run("oshrun --shuffle=-1 true"), 2,
                    "oshrun: --shuffle \"-1\" is not valid; it takes a seed*"));
}

}  // namespace
}  // namespace jobs
