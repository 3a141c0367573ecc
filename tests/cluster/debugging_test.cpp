// --timeout, --profile and --trace across hosts.
#include "cluster.h"

namespace jobs {
namespace {

using Debugging = Cluster;

TEST_F(Debugging, ATimeoutSaysWhereEachPeWaits) {
  const std::string job = through_oshrun("node1:1,node2:1,node3:1") + "--timeout 8 ";
  Command waiting(job + "debugged one_waits_for_a_flag");
  Command computing(job + "debugged slow for_ever");
  Command late(job + "sh -c '[ $OSHRUN_PE = 0 ] || sleep 100; debugged hello'");
  const std::string timed_out = "*oshrun: the job timed out after 8 s (--timeout)\n";
  EXPECT_TRUE(ended(waiting.finish(), 124,
                    timed_out + "  PEs 0, 2  wait in shmem_barrier_all at deadlocks.c:*, for PE 1\n"
                                "  PE 1      waits in shmem_long_wait_until at deadlocks.c:*\n"));
  EXPECT_TRUE(ended(computing.finish(), 124, timed_out + "*  PE 1      is computing or polling\n"));
  EXPECT_TRUE(ended(late.finish(), 124,
                    timed_out + "  PE 0      is waiting in shmem_init\n"
                                "  PEs 1, 2  are yet to call shmem_init\n"));
}

TEST_F(Debugging, ATimeoutSaysSoUnderALauncherOnOneHost) {
  EXPECT_TRUE(
      ended(run(with_this_launcher() + "oshrun --timeout 5 " +
                (uses_pmi() ? "-n 1 with_mpich" : "-n 1 with_mpi") + " hello : -n 1 sleep 100"),
            124, "*(--timeout)\n  PE 0  is waiting in shmem_init\n  PE 1  is yet to call*"));
}

TEST_F(Debugging, AGlobalExitLeavesTheProfileAndTheTrace) {
  for (const std::string how : {"0 0 compute", "3 0 wait", "2 0 finalize", "1 0 exit"}) {
    const Result result =
        run("(" + through_oshrun("node1:1,node2:2,node3:1") + "--profile p.html --trace t.json " +
            "debugged cut_short " + how + ") && grep -c shmem_putmem t.json && cat p.html");
    EXPECT_TRUE(ended(result, 0, "*")) << how;
    EXPECT_TRUE(matches(result.out, "4\n*<td>shmem_putmem</td><td *%</td><td>4</td><td>3.91 KiB*"))
        << how;
  }
}

}  // namespace
}  // namespace jobs
