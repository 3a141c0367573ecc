// What is particular to PMI. These run under Hydra, or under srun --mpi=pmi2.
#include <csignal>

#include "announced.h"
#include "cluster.h"

namespace jobs {
namespace {

using Pmi = Cluster;
using Hydra = Cluster;

constexpr const char* kThreeHosts = "0 on node1 with 0\n1 on node2 with 1\n2 on node3 with 2\n";

// Under Slurm, that is Slurm's own library.
std::string through_library() {
  return std::string("export PGAS_PMI_LIBRARY=") + (has_slurm() ? "" : SITE_LIBRARIES "/") +
         "libpmi2.so.0; " + through_launcher(kOneEach);
}

TEST_F(Pmi, ASitesLibraryCarriesTheJob) {
  const std::string launcher = through_library();
  EXPECT_TRUE(
      succeeded(run(launcher + "traffic exchange 2"), std::string(kThreeHosts) + kThreeHosts));
  EXPECT_TRUE(ended(run(launcher + "scenario global_exit 7 compute"), 7, "*"));
  const Result failed = run(launcher + "traffic part_early finalize barrier");
  EXPECT_NE(failed.status, 0);
  EXPECT_TRUE(matches(failed.err, "*PE 1, which has called shmem_finalize*"));
}

TEST_F(Pmi, AnMpiCannotShareThatLibrary) {
  const Result result = run(through_library() + "with_mpich both mpi mpi");
  EXPECT_NE(result.status, 0);
  EXPECT_TRUE(
      matches(result.err, "*shmem_init: MPI and pgas cannot share a launcher through PMI-2*"));
}

// PE 0 must look up the address of a stranger while MPI waits in the launcher's barrier.
TEST_F(Pmi, APeAnswersWhileItsMpiWaitsForTheCaller) {
  for (Command& job :
       start_both_ways("node2:4", "env PGAS_PES_PER_NODE=2 with_mpich late_caller")) {
    EXPECT_TRUE(succeeded(job.finish(), "PE 1 has 101\n"));
  }
}

TEST_F(Pmi, ARankThatDesertsMpiEndsTheJob) {
  Command aborting(through_oshrun("node2:3") + "with_mpich desert abort");
  for (Command& job : start_both_ways("node2:3", "with_mpich desert exit")) {
    const Result result = job.finish();
    EXPECT_NE(result.status, 0);
    EXPECT_TRUE(matches(result.err, "*pgas: PE 1: exit: the program has not called MPI_Finalize*"));
  }
  EXPECT_TRUE(ended(aborting.finish(), 7, "*oshrun: PE 1 on node2 *"));
}

TEST_F(Pmi, AGlobalExitKeepsItsStatusWhileOthersWaitInMpiInit) {
  for (Command& job : start_both_ways("node2:3", "with_mpich desert global_exit")) {
    EXPECT_TRUE(succeeded(job.finish(), ""));
  }
}

TEST_F(Pmi, AThreadMayCrashInAGlobalExitAfterMpichsUcxHasGone) {
  EXPECT_TRUE(succeeded(run(through_launcher("node2:2") + "with_mpich crash_late"), ""));
}

// The reader pauses for longer than a PE's time limits.
TEST_F(Pmi, NoOutputIsLostToASlowReader) {
  std::list<Command> jobs;
  for (const std::string ending : {"finalize", "global_exit"}) {
    jobs.emplace_back("(" + through_oshrun("node1:2,node2:1") + "traffic print_much " + ending +
                      ") | (sleep 10; wc -l)");
  }
  for (Command& job : jobs) EXPECT_TRUE(succeeded(job.finish(), "20000\n"));
}

TEST_F(Pmi, AWrapperMayCloseTheDescriptor) {
  EXPECT_TRUE(
      succeeded(run(through_oshrun(kOneEach) + "bash -c 'exec traffic exchange 1 {PMI_FD}>&-'"),
                kThreeHosts));
  const Result direct =
      run(through_launcher(kOneEach) + "bash -c 'exec traffic exchange 1 {PMI_FD}>&-'");
  EXPECT_TRUE(
      ended(direct, 1, "*shmem_init: the launcher's descriptor * (PMI_FD) has been closed*"));
}

TEST_F(Pmi, ATasksSecondProgramIsToldWhyItCannotJoin) {
  const std::string twice = "sh -c 'traffic throng && traffic throng'";
  EXPECT_TRUE(
      ended(run(through_launcher(kOneEach) + twice), 1, "*each task can join its job once*"));
  EXPECT_TRUE(succeeded(run(through_launcher("node2:1") + twice), "1\n1\n"));
}

TEST_F(Pmi, AProgramThatAPeRunsIsAJobOfItsOwn) {
  EXPECT_TRUE(succeeded(
      run(through_launcher("node1:1,node2:1") + "scenario run_with_system 'traffic throng'"),
      "1\n1\nPE 0 is well\nPE 1 is well\n"));
}

TEST_F(Pmi, HostsWithTheSameNameAreToldApart) {
  EXPECT_TRUE(succeeded(run(through_launcher("node1:1,node2:2") +
                            "unshare --uts sh -c 'hostname twin; exec traffic exchange 1'"),
                        "0 on twin with 0\n1 on twin with 1 2\n2 on twin with 1 2\n"));
}

// The script stays, so the launcher sees no task end.
TEST_F(Pmi, ANeighbourNoticesAPeThatIsKilledBehindAScript) {
  Command job(through_launcher("node2:2") + "sh -c 'traffic chatter; exec sleep 600'");
  kill(Announced(job).pe(1), SIGKILL);
  const Result result = job.finish();
  EXPECT_NE(result.status, 0);
  EXPECT_TRUE(matches(result.err, "*pgas: PE 0: the process of PE 1 has ended, while*"));
}

TEST_F(Pmi, AFailureBehindAScriptEndsOshrunsJob) {
  EXPECT_TRUE(ended(
      run(through_oshrun(kOneEach) + "sh -c 'traffic part_early finalize barrier; sleep 600'"), 1,
      "*oshrun: PE * ended the job\n"));
}

TEST_F(Hydra, MayOfferAPortInPlaceOfADescriptor) {
  EXPECT_TRUE(
      succeeded(run(through_launcher(kOneEach) + "-pmi-port traffic exchange 1"), kThreeHosts));
  const std::string launcher = through_launcher("node2:3") + "-pmi-port ";
  EXPECT_TRUE(
      succeeded(run(launcher + "with_mpich both shmem mpi"),
                "PE 0 of 3 is rank 0 of 3\nPE 1 of 3 is rank 1 of 3\nPE 2 of 3 is rank 2 of 3\n"));
  // Hydra kills the other tasks as soon as one exits, and may give their status.
  const Result late = run(launcher + "with_mpich both mpi mpi");
  EXPECT_NE(late.status, 0);
  EXPECT_TRUE(matches(late.err, "*call shmem_init before MPI_Init*"));
}

TEST_F(Hydra, StandsInForCraysLauncherWhichOffersOnlyALibrary) {
  EXPECT_TRUE(succeeded(run(through_launcher(kOneEach) +
                            "sh -c 'exec env -u PMI_FD SITE_PMI_FD=$PMI_FD PALS_RANKID=$PMI_RANK "
                            "LD_LIBRARY_PATH=" SITE_LIBRARIES " traffic exchange 1'"),
                        kThreeHosts));
}

TEST_F(Hydra, SparesTheOthersWhenAFinalizedPeLeavesByUnderscoreExit) {
  EXPECT_TRUE(succeeded(run("(" + through_oshrun("node2:2") + "traffic print_much _exit) | wc -l"),
                        "20000\n"));
}

TEST_F(Hydra, CarriesOnIfTheInputEndsAfterTheFirstHostIsDone) {
  Command job(through_oshrun("node1:1,node2:1") +
              "sh -c '[ $PMI_RANK = 0 ] || { sleep 1; echo alone; sleep 1; echo done; }'");
  job.await_out("alone\n");
  EXPECT_TRUE(succeeded(job.finish(), "alone\ndone\n"));
}

TEST_F(Hydra, SaysWhatAFirewallKeepsFromThePes) {
  // A wrong address stands in for the firewall.
  const std::string cut =
      "printf '#!/bin/sh\\nOSHRUN_REPORTS=none exec mpiexec.hydra \"$@\"' >hydra; chmod +x hydra; "
      "OSHRUN_LAUNCHER=./hydra exec oshrun --host node2 ";
  EXPECT_TRUE(ended(run("exec <<<text; " + cut + "sh -c 'cat; sleep 600'"), 1,
                    "*standard input cannot reach PE 0*"));
  Command job(cut + "sh -c 'echo ready >&2; sleep 600'");
  job.await_err("ready\n");
  kill(job.pid(), SIGUSR1);
  job.await_err("oshrun: warning: a signal has not reached PE 0\n");
  kill(job.pid(), SIGTERM);
  EXPECT_EQ(job.finish().status, 128 + SIGTERM);
}

TEST_F(Hydra, IsChosenForAProgramThatUsesMpich) {
  EXPECT_TRUE(succeeded(run("oshrun --host node2:2 with_mpich both mpi mpi"),
                        "PE 0 of 2 is rank 0 of 2\nPE 1 of 2 is rank 1 of 2\n"));
}

TEST_F(Hydra, WinsOverAPmixLauncherAroundIt) {
  EXPECT_TRUE(succeeded(
      run(std::string(kOwnDirectory) + "mpirun -n 1 mpiexec.hydra -n 3 traffic throng"), "3\n"));
  EXPECT_TRUE(succeeded(run("oshrun -n 1 mpiexec.hydra -n 3 traffic throng"), "3\n"));
}

}  // namespace
}  // namespace jobs
