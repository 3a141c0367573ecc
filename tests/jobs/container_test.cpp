// How a container's limits on memory and CPU time shape a job.
#include "command.h"
#include "hellos.h"
#include "transports.h"

namespace jobs {
namespace {

constexpr const char* kHalfAGibibyte = "memory.max=$((512 << 20))";

std::string within(const std::string& files) { return "'" FAKE_CONTAINER "' " + files + " "; }

class Container : public testing::Test {
 protected:
  void SetUp() override {
    if (!NAMESPACES_ARE_REQUIRED && run("unshare --mount --map-root-user true").status != 0) {
      GTEST_SKIP() << "this user may not make namespaces";
    }
  }
};

testing::AssertionResult heap_ends_between(const std::string& start, int granted, int refused) {
  const std::string fits = std::to_string(granted);
  const std::string too_much = std::to_string(refused);
  const std::string lines = too_much + " MiB: null\n" + fits + " MiB: granted\n";
  return printed(run(start + "oshrun -n 2 scenario allocate " + too_much + " " + fits),
                 lines + lines);
}

// The reserve is a tenth, and 4 MiB for each PE.
TEST_F(Container, ThePesShareTheAvailableMemoryLessAReserve) {
  EXPECT_TRUE(heap_ends_between(within("memory.max=max"), 7350, 7380));
  for (const char* files :
       {kHalfAGibibyte, "memory.high=$((512 << 20))", "memory.limit_in_bytes=$((512 << 20))",
        "memory.max=$((1024 << 20)) memory.current=$((768 << 20)) "
        "memory.stat=\"inactive_file $((256 << 20))\""}) {
    EXPECT_TRUE(heap_ends_between(within(files), 220, 230)) << files;
    EXPECT_TRUE(matches(run(within(files) + "oshinfo").out, "*  memory 512 MiB available\n*"));
  }
}

TEST_F(Container, BothHeapsOfAllPesHaveOneBudget) {
  for (const std::string& over : transports()) {
    EXPECT_TRUE(printed(run(over + within(kHalfAGibibyte) + "oshrun -n 2 scenario one_budget"), ""))
        << over;
  }
}

TEST_F(Container, SymmetricSizeOverridesTheBudget) {
  EXPECT_TRUE(heap_ends_between("SHMEM_SYMMETRIC_SIZE=1g " + within(kHalfAGibibyte), 1024, 1025));
}

TEST_F(Container, TheCpuQuotaLowersTheDefaultNumberOfPes) {
  for (const char* files : {"cpu.max='100000 100000'", "cpu.max='10000 100000'",
                            "cpu.cfs_quota_us=150000 cpu.cfs_period_us=100000"}) {
    EXPECT_TRUE(printed(run(within(files) + "oshrun scenario hello"), hellos(1))) << files;
    EXPECT_TRUE(printed(run(within(files) + "oshrun -n 3 scenario hello"), hellos(3))) << files;
  }
  const long cores = number_after(run("oshinfo").out, "cores ");
  for (const char* files : {"cpu.max='max 100000'", "cpu.max='900000000 100000'",
                            "cpu.cfs_quota_us=-1 cpu.cfs_period_us=100000"}) {
    EXPECT_TRUE(printed(run(within(files) + "oshrun scenario hello"), hellos(cores))) << files;
  }
}

TEST_F(Container, PesThatExceedTheCpuQuotaDoNotSpin) {
  const std::string job = "env SHMEM_DEBUG=1 oshrun -n 1 scenario hello";
  EXPECT_TRUE(ended(run(within("cpu.max='50000 100000'") + job), 0,
                    "* CPUs, where they wait without spinning; *"));
  EXPECT_TRUE(ended(run(within("cpu.max='100000 100000'") + job), 0, "* CPUs; *"));
}

// They would otherwise shape their collectives differently, and hang.
TEST_F(Container, OnePesQuotaCountsForAllOnItsHost) {
  EXPECT_TRUE(ended(run("oshrun -n 1 " + within("cpu.max='50000 100000'") +
                        "scenario hello : -n 1 env SHMEM_DEBUG=1 scenario hello"),
                    0, "*PE 1: * CPUs, where they wait without spinning; *"));
}

TEST_F(Container, OshinfoGivesTheCpuQuota) {
  EXPECT_TRUE(matches(run(within("cpu.max='150000 100000'") + "oshinfo").out, "*CPU quota 1.5\n*"));
}

}  // namespace
}  // namespace jobs
