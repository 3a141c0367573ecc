// Settings as a job sees them, and oshinfo.
#include "command.h"

namespace jobs {
namespace {

TEST(Settings, ABadValueIsNamedWithWhatIsAccepted) {
  const std::pair<std::string, std::string> cases[] = {
      {"SHMEM_SYMMETRIC_SIZE=lots", R"(SHMEM_SYMMETRIC_SIZE="lots" *takes a number of bytes*)"},
      {"SMA_SYMMETRIC_SIZE=-1", R"(SMA_SYMMETRIC_SIZE="-1" *takes a number of bytes*)"},
      {"PGAS_MAP_GLOBALS=maybe", R"(PGAS_MAP_GLOBALS="maybe" is not valid; it takes yes or no*)"},
      {"PGAS_TRANSPORT=pigeon", R"(PGAS_TRANSPORT="pigeon" is not valid; it takes auto*)"},
  };
  for (const auto& [setting, message] : cases) {
    const Result result = run(setting + " oshrun -n 2 scenario hello");
    EXPECT_TRUE(ended(result, 1, "pgas: PE ?: shmem_init: " + message));
    EXPECT_EQ(result.out, "");
  }
}

TEST(Settings, SymmetricSizeMustBeEqualOnAllPes) {
  EXPECT_TRUE(
      ended(run("oshrun -n 2 sh -c 'SHMEM_SYMMETRIC_SIZE=$((OSHRUN_PE + 1))m scenario hello'"), 1,
            "pgas: PE ?: shmem_init: SHMEM_SYMMETRIC_SIZE is ??????? here and ??????? on PE ?; it "
            "must be equal on all PEs\n*"));
}

TEST(Settings, AMisspeltNameGetsOneWarning) {
  EXPECT_TRUE(ended(run("PGAS_TRANSPROT=auto oshrun -n 3 scenario hello"), 0,
                    "pgas: PE 0: warning: PGAS_TRANSPROT is not a setting and has no effect; "
                    "did you mean PGAS_TRANSPORT?\n"));
}

TEST(Settings, VersionAndInfoArePrintedOnceWhateverTheirValue) {
  const std::string version = run("oshinfo --version").out;
  for (const std::string prefix : {"SHMEM_", "SMA_"}) {
    EXPECT_TRUE(printed(run(prefix + "VERSION=0 oshrun -n 2 scenario hello"),
                        version + "PE 0 of 2\nPE 1 of 2"));
    const std::string settings =
        run(prefix + "INFO= oshinfo | sed '1,/^Settings:/d; /^[^ ]/,$d; /^$/d'").out;
    EXPECT_TRUE(matches(settings, "*SHMEM_SYMMETRIC_SIZE = unset*PGAS_TRANSPORT = auto*"));
    EXPECT_TRUE(printed(run(prefix + "INFO= oshrun -n 2 scenario hello"),
                        (version + settings).append("PE 0 of 2\nPE 1 of 2")));
  }
}

TEST(Settings, DebugHasEachPeDescribeItself) {
  for (const std::string name : {"SHMEM_DEBUG", "SMA_DEBUG"}) {
    const Result result = run(name + "=0 SHMEM_SYMMETRIC_SIZE=1m oshrun -n 2 scenario hello");
    EXPECT_TRUE(ended(result, 0, "*pgas: PE 0: 2 PEs over shared memory*1048576 bytes*mapped\n*"));
    EXPECT_TRUE(matches(result.err, "*pgas: PE 1: 2 PEs over shared memory*"));
  }
}

TEST(Oshinfo, ShowsVersionTransportsTopologyAndSettings) {
  const Result result = run("SHMEM_SYMMETRIC_SIZE=3g oshinfo");
  EXPECT_TRUE(ended(result, 0, ""));
  EXPECT_TRUE(matches(result.out, "pgas " PROJECT_VERSION "*OpenSHMEM 1.6*Transports:\n  shm*"
                                  "Topology:*memory * MiB*Settings:*SHMEM_SYMMETRIC_SIZE = 3g\n*"));
  EXPECT_EQ(number_after(result.out, "hardware threads "), number_after(run("nproc").out, ""));
  EXPECT_TRUE(matches(run("oshinfo --help").out, "Usage: oshinfo*--settings-page*--version*"));
}

TEST(Oshinfo, ObjectsToWhatAJobWould) {
  EXPECT_TRUE(ended(run("PGAS_TRANSPORT=pigeon oshinfo"), 1, "oshinfo: PGAS_TRANSPORT=\"pigeon*"));
  EXPECT_TRUE(ended(run("PGAS_MAP_GLOBAL=no oshinfo"), 0, "*did you mean PGAS_MAP_GLOBALS?\n"));
}

TEST(Oshinfo, FailsOnBadOptionsAndLostOutput) {
  EXPECT_TRUE(ended(run("oshinfo --all"), 1, "oshinfo: unknown option \"--all\"*"));
  EXPECT_TRUE(ended(run("oshinfo --help --version"), 1, "oshinfo: takes one option at most*"));
  EXPECT_TRUE(ended(run("oshinfo --settings-page >/dev/full"), 1, "oshinfo: *No space left*"));
}

TEST(Oshinfo, WroteTheManualsPageOnSettings) {
  EXPECT_TRUE(printed(run("oshinfo --settings-page | diff - '" SETTINGS_PAGE "'"), ""))
      << "run: oshinfo --settings-page >docs/settings.md";
}

}  // namespace
}  // namespace jobs
