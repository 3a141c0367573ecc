// Jobs across hosts that end early. A command that overruns fails, and so does a process left over.
#include <csignal>

#include "announced.h"
#include "cluster.h"

namespace jobs {
namespace {

using Ending = Cluster;
using CutLink = Cluster;

// The launcher may choose among the statuses of the PEs that it has ended.
testing::AssertionResult failed(const Result& result, const std::string& err_pattern) {
  return ended(result, result.status != 0 ? result.status : 1, err_pattern);
}

// Hydra writes to standard output, and names the host of a task but not its rank.
testing::AssertionResult launcher_blamed_pe_1(Result result) {
  if (has_slurm()) return failed(result, "*node2: task 1: *");
  if (!uses_pmi()) return failed(result, "*rank 1 *node2*");
  result.err += result.out;
  return failed(result, "*RUNNING AT node2*");
}

TEST_F(Ending, GlobalExitFlushesEveryPeAndSetsTheStatus) {
  for (const int status : {0, 7}) {
    for (Command& job :
         start_both_ways(kOneEach, "scenario global_exit " + std::to_string(status) + " compute")) {
      const Result result = job.finish();
      EXPECT_TRUE(ended(result, status, "*"));
      for (const std::string pe : {"0", "1", "2"}) {
        EXPECT_TRUE(matches(result.out, "*output of " + pe + "\n*"));
      }
    }
  }
}

// Only a host's first PE has used the network.
TEST_F(Ending, GlobalExitGetsOutFromAPeThatHasNoConnection) {
  for (Command& job : start_both_ways("node1:2,node2:2", "scenario global_exit 0 compute last")) {
    const Result result = job.finish();
    EXPECT_TRUE(succeeded(result, "output of 0\noutput of 1\noutput of 2\noutput of 3\n"));
    EXPECT_FALSE(matches(result.err, "*cut short*")) << result.err;
  }
}

TEST_F(Ending, GlobalExitWaitsForASlowHandlerButNotForAStuckOne) {
  auto slow = start_both_ways(kOneEach, "scenario global_exit 0 barrier slow_at_exit");
  for (Command& job : slow) {
    const Result result = job.finish();
    EXPECT_TRUE(ended(result, 0, "*"));
    EXPECT_TRUE(matches(result.out, "*goodbye\n*"));
  }
  for (Command& job : start_both_ways(kOneEach, "scenario global_exit 0 barrier hang_at_exit")) {
    const Result result = job.finish();
    EXPECT_TRUE(ended(result, 0, "*PE 1: *cut short 5 s after shmem_global_exit*"));
    EXPECT_FALSE(matches(result.err, "*PE [02]: *cut short*")) << result.err;
  }
}

TEST_F(Ending, APeThatExitsWithZeroServesItsMemory) {
  for (Command& job : start_both_ways(kOneEach, "traffic part_early exit read")) {
    EXPECT_TRUE(succeeded(job.finish(), "41\n41\n"));
  }
}

TEST_F(Ending, ABarrierNamesThePeThatHasLeft) {
  auto finalized = start_both_ways(kOneEach, "traffic part_early finalize barrier");
  auto exited = start_both_ways(kOneEach, "traffic part_early exit barrier");
  for (Command& job : finalized) {
    EXPECT_TRUE(
        failed(job.finish(), "*shmem_barrier_all: *PE 1, which has called shmem_finalize*"));
  }
  for (Command& job : exited) {
    EXPECT_TRUE(failed(job.finish(), "*shmem_barrier_all: *PE 1, which has exited with status 0*"));
  }
}

TEST_F(Ending, ACrashEndsTheJob) {
  auto jobs = start_both_ways(kOneEach, "scenario one_leaves crash wait");
  EXPECT_TRUE(ended(jobs.front().finish(), 128 + SIGSEGV,
                    "*oshrun: PE 1 on node2 was killed by signal 11 *"));
  EXPECT_TRUE(launcher_blamed_pe_1(jobs.back().finish()));
}

TEST_F(Ending, ACrashEndsAJobThatTheLauncherWouldKeep) {
  const std::string keeping = has_slurm() ? "--kill-on-bad-exit=0 "
                              : uses_pmi()
                                  ? "-disable-auto-cleanup sh -c 'trap \"\" USR1; exec \"$@\"' - "
                                  : "--enable-recovery ";
  const Result result =
      run(through_launcher(kOneEach) + keeping + "scenario one_leaves crash wait");
  EXPECT_TRUE(matches(result.err, "*pgas: PE [02]: * PE 1 *")) << result.err;
}

TEST_F(Ending, ACrashBesideALivePeEndsTheJob) {
  EXPECT_TRUE(launcher_blamed_pe_1(
      run(through_launcher("node1:1,node2:2") + "scenario one_leaves crash wait")));
}

TEST_F(Ending, AKilledPeIsNamed) {
  auto jobs = start_both_ways(kOneEach, "traffic chatter");
  for (Command& job : jobs) kill(Announced(job).pe(1), SIGKILL);
  EXPECT_TRUE(ended(jobs.front().finish(), 128 + SIGKILL,
                    "*oshrun: PE 1 on node2 was killed by signal 9 *"));
  EXPECT_TRUE(launcher_blamed_pe_1(jobs.back().finish()));
}

TEST_F(Ending, APeThatNeverJoinsEndsTheJob) {
  Command with_zero(through_oshrun(kOneEach) + "sh -c '[ $OSHRUN_PE = 1 ] || exec traffic throng'");
  Command with_three(through_oshrun(kOneEach) +
                     "sh -c '[ $OSHRUN_PE = 1 ] && exit 3; exec traffic throng'");
  EXPECT_TRUE(failed(with_zero.finish(), "*oshrun: *"));
  EXPECT_TRUE(ended(with_three.finish(), 3, "*oshrun: PE 1 on node2 exited with status 3\n"));
}

TEST_F(Ending, APeThatJoinsUnseenByOshrunIsNotMissed) {
  EXPECT_TRUE(succeeded(
      run(through_oshrun("node2:1,node3:1") + "-n 1 sh -c 'traffic throng; sleep 6' : -n 1 "
                                              "unshare --pid --fork --mount-proc traffic throng"),
      "2\n"));
}

TEST_F(Ending, SettingsThatDifferBetweenHostsAreNamed) {
  const std::string message = "*SHMEM_SYMMETRIC_SIZE is * must be equal on all PEs\n*";
  auto jobs = start_both_ways(
      kOneEach, "bash -c 'SHMEM_SYMMETRIC_SIZE=${HOSTNAME#node}m exec scenario hello'");
  EXPECT_TRUE(ended(jobs.front().finish(), 1, message));
  // The abort of Slurm's pmi2 plugin takes no status.
  const Result direct = jobs.back().finish();
  EXPECT_TRUE(has_slurm() && uses_pmi() ? failed(direct, message) : ended(direct, 1, message));
}

TEST_F(CutLink, EndsTheJobAndNamesThePeer) {
  let_stay("slurmstepd");  // It tries to report to its controller until the link is back.
  // Left to its defaults, mpirun waits many minutes for the daemon that is cut off.
  const std::string impatient =
      "export "
      "{OMPI,PRTE}_MCA_oob_tcp_keepalive_{time=3,intvl=1,probes=3}; ";
  Command three_hosts(through_oshrun(kOneEach) + "traffic chatter");
  Command two_hosts(through_oshrun("node2:1,node3:1") + "traffic chatter");
  Command direct(impatient + through_launcher(kOneEach) + "traffic chatter");
  Command starting(through_oshrun(kOneEach) + "traffic linger before_init");
  Command finished(through_oshrun(kOneEach) + "traffic linger after_finalize");
  for (Command* job : {&three_hosts, &two_hosts, &direct}) job->await_err("ready\n");
  for (Command* job : {&starting, &finished}) job->await_err("PE 2 lingers\n");
  // TCP probes only a connection whose data has been acknowledged, so let those of mpirun settle.
  ASSERT_TRUE(printed(run("sleep 1; ssh switch ip link set node3 down"), ""));
  EXPECT_TRUE(failed(three_hosts.finish(), "*pgas: PE [01]: * PE 2 has failed*"));
  EXPECT_TRUE(failed(two_hosts.finish(), "*pgas: PE 0: * PE 1 has failed*"));
  for (Command* job : {&starting, &finished})
    EXPECT_TRUE(failed(job->finish(), "*oshrun: *node3*"));
  if (uses_pmi() && !has_slurm()) {
    // Hydra leaves its ssh to a silent host behind, and that ends only when the host answers again.
    direct.await_exit(direct.pid());
    direct.await_exit(Announced(direct).pe(2));
    ASSERT_TRUE(printed(run("ssh switch ip link set node3 up"), ""));
  }
  const Result launchers_own = direct.finish();
  if (matches(launchers_own.err, "*PRTE has lost*")) {
    // PRRTE ends the job, but with status 0, which is why oshrun does not rely on that.
    EXPECT_TRUE(matches(launchers_own.err, "*Remote daemon*node3*")) << launchers_own.err;
  } else {
    EXPECT_TRUE(failed(launchers_own,
                       has_slurm() || uses_pmi() ? "* PE 2 has failed*" : "*Remote daemon*node3*"));
  }
}

}  // namespace
}  // namespace jobs
