// oshcheck, on healthy nodes of this host and with each fault of scenarios/planted_faults.c.
#include "command.h"
#include "transports.h"

namespace jobs {
namespace {

constexpr const char* kAllPass =
    "*\nChecks:\n  put, fence and flag    ok in *\n  put with signal        ok in *\n"
    "  atomics                ok in *\n  large transfers        ok in *\n\n*"
    "  latency  * us\n  bandwidth  * MB/s\n\nNo problems found.\n";

// Each PE is a node, and `before` is run beside each.
Result run_with(const std::string& fault, const std::string& before = "") {
  return run(transports().back() + "oshrun -n 4 bash -c '" + before + "TEST_FAULT=" + fault +
             " LD_PRELOAD=" PLANTED_FAULTS " exec oshcheck --seconds 0.02'");
}

void expect_problem(const Result& result, const std::string& problem, const std::string& remedy) {
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(
      matches(result.out, "*\n1 problem found:\n- " + problem + ".\n  Remedy: *" + remedy + "*"));
}

TEST(Oshcheck, PassesOnOneNode) {
  for (const std::string pes : {"1", "3"}) {
    const Result result = run("oshrun -n " + pes + " oshcheck --seconds=0.02");
    EXPECT_TRUE(ended(result, 0, ""));
    EXPECT_TRUE(
        matches(result.out, "* (1 node of " + pes + " PE*):\n  transport * shared memory*"));
    EXPECT_TRUE(matches(result.out, kAllPass));
  }
}

TEST(Oshcheck, IsItselfFreeOfRacesAndMisuse) {
  const Result result = run("oshrun -n 3 --check --shuffle=1 oshcheck --seconds=0.02");
  EXPECT_TRUE(ended(result, 0, "*"));
  EXPECT_TRUE(matches(result.out, kAllPass));
}

TEST(Oshcheck, SaysIfTheHeapHasNoRoomForIt) {
  expect_problem(run("SHMEM_SYMMETRIC_SIZE=1m oshrun -n 2 oshcheck"),
                 "The symmetric heap has no room*", "SHMEM_SYMMETRIC_SIZE");
}

TEST(Oshcheck, RefusesABadOptionOnce) {
  EXPECT_TRUE(
      ended(run("oshrun -n 3 oshcheck --fast"), 2, "*oshcheck: unknown option \"--fast\"*"));
  EXPECT_TRUE(ended(run("oshcheck --seconds"), 2, "oshcheck: --seconds takes a number from *\n"));
  EXPECT_TRUE(ended(run("oshcheck --timeout=nan"), 2, "oshcheck: --timeout takes *\"nan\"\n"));
  EXPECT_TRUE(matches(run("oshcheck --help").out, "Usage: *--slow-factor*"));
}

TEST(OshcheckAcrossNodes, PassesOnUnevenNodesWithEitherExecutorOfAtomics) {
  for (const std::string atomics : {"cpu", "nic"}) {
    const Result result = run(transports().back() + "PGAS_PES_PER_NODE=2 PGAS_ATOMICS=" + atomics +
                              " oshrun -n 5 oshcheck --seconds=0.02 --slow-factor=1000000");
    EXPECT_TRUE(ended(result, 0, ""));
    EXPECT_TRUE(matches(result.out,
                        "*/pe\\[0,2,4] (3 nodes of 1 to 2 PEs):\n  transport * UCX * on tcp/lo\n"
                        "*  64-bit atomics by      " +
                            atomics + "\n*"));
    EXPECT_TRUE(matches(result.out, kAllPass));
  }
}

TEST(OshcheckAcrossNodes, MeasuresWhatTheClockSays) {
  const Result result = run_with("none");
  EXPECT_TRUE(ended(result, 0, ""));
  EXPECT_TRUE(
      matches(result.out,
              "*  latency                best 1000.00 us, median 1000.00 us, worst 1000.00 us\n"
              "  bandwidth              best 10.0 MB/s, median 10.0 MB/s, worst 10.0 MB/s\n*"));
}

TEST(OshcheckAcrossNodes, NamesASlowNode) {
  expect_problem(
      run_with("high_latency"),
      "Slow: */pe2. There the latency is as bad as 4000.00 us, where 1000.00 us is usual",
      "ibstat");
  expect_problem(run_with("low_bandwidth"),
                 "Slow: */pe2. There the bandwidth is as bad as 2.5 MB/s, where 10.0 MB/s is usual",
                 "ibstat");
}

TEST(OshcheckAcrossNodes, TellsLateDataFromWrongData) {
  const std::string late = ", data arrived after what announced it: 9 of 9 from */pe2 to */pe3";
  expect_problem(run_with("late_put"), "In the check of put, fence and flag" + late,
                 "PGAS_VERBS_ORDERED_WRITES=no");
  expect_problem(run_with("early_signal"), "In the check of put with signal" + late,
                 "PGAS_VERBS_ORDERED_WRITES=no");
  expect_problem(
      run_with("corrupt_short_put"),
      "In the check of put, fence and flag, results were wrong: 1 of 9 from */pe2 to */pe3",
      "dmesg");
}

TEST(OshcheckAcrossNodes, FindsOneWrongBitInALargeTransfer) {
  const std::string wrong = "In the check of large transfers, results were wrong: 1 of 2 from ";
  expect_problem(run_with("corrupt_large_put"), wrong + "*/pe2 to */pe3", "dmesg");
  expect_problem(run_with("corrupt_large_get"), wrong + "*/pe1 to */pe2", "dmesg");
}

TEST(OshcheckAcrossNodes, FindsALostAtomic) {
  for (const char* fault : {"lost_long_atomic", "lost_short_atomic"}) {
    expect_problem(run_with(fault),
                   "In the check of atomics, results were wrong: 1 of 1 from */pe2 to */pe3",
                   "PGAS_ATOMICS=cpu");
  }
}

TEST(OshcheckAcrossNodes, EndsIfDataNeverArrives) {
  const Result result = run_with("lost_flag");
  EXPECT_TRUE(
      ended(result, 1,
            "oshcheck: PE 2 on *: the check of put, fence and flag has not finished in 60 s, "
            "and waits for PE 1 on *\n  Remedy: *"));
  EXPECT_TRUE(matches(result.out, "*  open files *"));
}

TEST(OshcheckAcrossNodes, NamesANodeWithAnotherAdapterAndThoseThatCannotLockMemory) {
  const Result result = run_with("slow_port", "ulimit -l 64; ");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(matches(result.out,
                      "*2 problems found:\n- Nodes differ in \"transport\". It is verbs on "
                      "mlx5_0:1, InfiniBand at 200 Gb/s "
                      "on 3 nodes, but verbs on mlx5_0:1, InfiniBand at 100 Gb/s on */pe2.\n*"
                      "- On */pe\\[0-3], a PE may lock less than *LimitMEMLOCK=infinity*"));
}

TEST(OshcheckAcrossNodes, NamesNodesThatMayOpenTooFewFiles) {
  expect_problem(run_with("none", "ulimit -n 70; "), "On */pe\\[0-3], a PE may open too few files*",
                 "ulimit -n 72");
}

}  // namespace
}  // namespace jobs
