// Symmetric memory in whole programs: its limits, global variables and child processes.
#include <cstring>

#include "command.h"
#include "transports.h"

namespace jobs {
namespace {

constexpr const char* kBothWell = "PE 0 is well\nPE 1 is well\n";

std::string twice(const std::string& lines) { return lines + lines; }

TEST(Memory, SymmetricSizeCapsTheHeap) {
  for (const std::string setting : {"SHMEM_SYMMETRIC_SIZE=8m", "SMA_SYMMETRIC_SIZE=8M",
                                    "SHMEM_SYMMETRIC_SIZE=8m SMA_SYMMETRIC_SIZE=1g"}) {
    EXPECT_TRUE(printed(run(setting + " oshrun -n 2 scenario allocate 9 8"),
                        twice("9 MiB: null\n8 MiB: granted\n")))
        << setting;
  }
}

// What is available changes from moment to moment. The suite Container has the exact bounds.
TEST(Memory, TheHeapGrowsToEachPesShareOfTheHost) {
  const std::string fits = std::to_string(number_after(run("oshinfo").out, "  memory ") / 4);
  const std::string too_much =
      std::to_string(number_after(run("cat /proc/meminfo").out, "MemTotal:") / 1024 / 2);
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario allocate " + too_much + " " + fits),
                      twice(too_much + " MiB: null\n" + fits + " MiB: granted\n")));
}

TEST(Memory, OnlyFullyUsedPartsOfTheHeapBecomeHugePages) {
  const bool kernel_can = strverscmp(run("uname -r").out.c_str(), "6.1") >= 0;
  EXPECT_TRUE(printed(run("scenario huge_pages"),
                      kernel_can ? "8 MiB in huge pages\n" : "0 MiB in huge pages\n"));
  EXPECT_TRUE(printed(run("PGAS_HUGE_PAGES=no scenario huge_pages"), "0 MiB in huge pages\n"));
}

// A suite of its own, as no sanitizer can start under such a limit.
TEST(AddressLimit, ShrinksTheHeap) {
  EXPECT_TRUE(printed(run("ulimit -v 1000000; oshrun -n 2 scenario allocate 1000 100"),
                      twice("1000 MiB: null\n100 MiB: granted\n")));
  EXPECT_TRUE(ended(run("ulimit -v 1000000; SHMEM_SYMMETRIC_SIZE=4g oshrun -n 2 scenario hello"), 1,
                    "pgas: PE ?: shmem_init: *ulimit -v*"));
}

TEST(Memory, GlobalsAreMappedWithAndWithoutPie) {
  EXPECT_TRUE(printed(run("oshrun -n 2 globals_pie"), kBothWell));
  EXPECT_TRUE(printed(run("oshrun -n 2 globals_no_pie"), kBothWell));
}

#ifdef __x86_64__
TEST(Memory, LargeConstantsOfTheMediumCodeModelAreReadOnlyAndRight) {
  std::vector<std::string> settings = transports();
  settings.emplace_back("PGAS_MAP_GLOBALS=no ");
  for (const std::string& setting : settings) {
    EXPECT_TRUE(printed(run(setting + "oshrun -n 2 medium_model"), kBothWell)) << setting;
    EXPECT_TRUE(ended(run(setting + "oshrun -n 2 medium_model write"), 1, "* is read-only\n*"))
        << setting;
  }
}
#endif

TEST(Memory, GlobalsAreServedIfTheLibraryIsLoadedLate) {
  const Result result = run("SHMEM_DEBUG=1 oshrun -n 2 late_load");
  EXPECT_TRUE(ended(result, 0, "*served by a thread, because*had started threads\n*"));
  EXPECT_EQ(sorted_lines(result.out), sorted_lines("PE 0 got 101\nPE 1 got 100"));
}

TEST(Memory, NeverTakesThePlaceOfAClosedStream) {
  EXPECT_TRUE(printed(run("scenario closed_streams <&- >&- 2>&-"), ""));
  EXPECT_TRUE(printed(run("oshrun -n 2 sh -c 'scenario closed_streams <&- >&- 2>&-'"), ""));
}

TEST(Children, HaveMemoryOfTheirOwnBeforeDuringAndAfterAJob) {
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario fork_at_every_stage"), kBothWell));
  EXPECT_TRUE(
      printed(run("PGAS_MAP_GLOBALS=no oshrun -n 2 scenario fork_at_every_stage"), kBothWell));
}

TEST(Children, MayBeForkedBySeveralThreadsAtOnce) {
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario fork_from_threads"), kBothWell));
}

TEST(Children, DoNotFinalizeForTheirParent) {
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario child_exits_through_finalize"), kBothWell));
}

TEST(Children, MayExitThroughStaticDestructors) {
  EXPECT_TRUE(printed(run("oshrun -n 2 static_owner fork"), twice(twice("released\ngoodbye\n"))));
}

TEST(Children, ThatCallTheLibraryFailAlone) {
  EXPECT_TRUE(
      ended(run("oshrun -n 2 scenario child_calls_the_library"), 0,
            "pgas: PE 1: shmem_barrier_all: called in a forked child, which is not a PE\n"));
}

TEST(Children, RunThroughSystemAndPopen) {
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario run_with_system 'echo child'"),
                      twice("child\n") + kBothWell));
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario run_with_popen 'echo child'"),
                      twice("read child\n") + kBothWell));
}

TEST(Children, ThatUseOpenshmemAreJobsOfTheirOwn) {
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario run_with_system 'scenario hello'"),
                      twice("PE 0 of 1\n") + kBothWell));
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario run_with_system 'oshrun -n 2 scenario hello'"),
                      twice("PE 0 of 2\nPE 1 of 2\n") + kBothWell));
}

}  // namespace
}  // namespace jobs
