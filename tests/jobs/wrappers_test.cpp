// Which job a program joins when something stands between it and oshrun.
#include "command.h"
#include "hellos.h"
#include "transports.h"

namespace jobs {
namespace {

// A cleared environment has no PATH.
const std::string kWithPath = "export scenario=$(type -P scenario); ";

TEST(Wrappers, MayRunSeveralProgramsInTurn) {
  EXPECT_TRUE(
      printed(run("oshrun -n 2 sh -c 'scenario hello; scenario hello'"), hellos(2) + hellos(2)));
  EXPECT_TRUE(printed(run(kWithPath + "oshrun -n 2 env -i sh -c '$0 hello; $0 hello' $scenario"),
                      hellos(2) + hellos(2)));
}

TEST(Wrappers, MayCloseDescriptorsAndClearTheEnvironment) {
  for (const char* wrapper : {
           "env -i",
           "env -i setsid --wait --fork",
           R"(bash -c 'exec {OSHRUN_CONTROL_FD}<&-; "$@"; exit' -)",
           R"(bash -c 'exec {OSHRUN_CONTROL_FD}<&-; exec env -i "$@"' -)",
           R"(bash -c 'eval "exec $OSHRUN_CONTROL_FD<>other"; "$@" && test ! -s other' -)",
           "python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:], check=True)'",
           "python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:], check=True, env={})'",
       }) {
    EXPECT_TRUE(printed(run(kWithPath + "oshrun -n 3 " + wrapper + " $scenario hello"), hellos(3)))
        << wrapper;
  }
}

TEST(Wrappers, ThatClearTheEnvironmentLeaveTheJobItsSettings) {
  for (const std::string& over : transports()) {
    const Result result =
        run(over + kWithPath +
            "SHMEM_DEBUG=1 SHMEM_SYMMETRIC_SIZE=1m oshrun -n 2 env -i $scenario hello");
    EXPECT_TRUE(ended(result, 0,
                      over.empty() ? "*PE 1: 2 PEs over shared memory, *1048576 bytes*"
                                   : "*PE 1: 1 PEs over shared memory and 1 over *1048576 bytes*"));
    EXPECT_EQ(sorted_lines(result.out), sorted_lines(hellos(2)));
  }
}

TEST(Wrappers, DoNotHideAGlobalExit) {
  EXPECT_TRUE(ended(run(kWithPath + "oshrun -n 3 bash -c 'exec {OSHRUN_CONTROL_FD}<&-; "
                                    "env -i $scenario global_exit 7 compute; true'"),
                    7, "oshrun: PE 1 called shmem_global_exit with status 7\n"));
}

TEST(Wrappers, DoNotMakeAPeOfAProgramThatAPeRuns) {
  const std::string lines = "read PE 0 of 1\nread PE 0 of 1\nPE 0 is well\nPE 1 is well\n";
  for (const char* outer : {"", "env -i "}) {
    const std::string job = kWithPath + "oshrun -n 2 " + outer + "$scenario run_with_popen ";
    // The last leaves an orphan, whose parent then is oshrun.
    for (const char* inner : {"", "env -i ", "env -i setsid --fork "}) {
      EXPECT_TRUE(printed(run(job + '"' + inner + "$scenario hello\""), lines))
          << outer << "and " << inner;
    }
  }
}

}  // namespace
}  // namespace jobs
