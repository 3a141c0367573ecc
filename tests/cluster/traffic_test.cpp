// Jobs across hosts that go well.
#include "cluster.h"

namespace jobs {
namespace {

using Traffic = Cluster;
using Mpi = Cluster;

// What `exchange` prints, given the digit of each PE's host.
std::string neighbourhoods(const std::string& hosts) {
  std::string lines;
  for (size_t pe = 0; pe < hosts.size(); ++pe) {
    lines += std::to_string(pe) + " on node" + hosts[pe] + " with";
    for (size_t peer = 0; peer < hosts.size(); ++peer) {
      if (hosts[peer] == hosts[pe]) lines += " " + std::to_string(peer);
    }
    lines += "\n";
  }
  return lines;
}

void expect_both_ways(const std::string& hosts, const std::string& program,
                      const std::string& lines) {
  for (Command& job : start_both_ways(hosts, program)) EXPECT_TRUE(succeeded(job.finish(), lines));
}

TEST_F(Traffic, FlowsBetweenEvenHosts) {
  expect_both_ways("node1:2,node2:2,node3:2", "traffic exchange 1", neighbourhoods("112233"));
}

TEST_F(Traffic, FlowsBetweenUnevenHosts) {
  expect_both_ways("node1:1,node2:3,node3:2", "traffic exchange 1", neighbourhoods("122233"));
}

TEST_F(Traffic, FlowsBetweenPesPlacedRoundRobin) {
  EXPECT_TRUE(succeeded(run(round_robin(2) + "traffic exchange 1"), neighbourhoods("123123")));
}

TEST_F(Traffic, FlowsAgainAfterFinalize) {
  expect_both_ways("node1:2,node2:1,node3:1", "traffic exchange 2",
                   neighbourhoods("1123") + neighbourhoods("1123"));
}

// Only oshrun has a process above the wrapper that still knows the job.
TEST_F(Traffic, FlowsThroughAWrapperThatClearsTheEnvironment) {
  const std::string program = "env -i \"$(command -v traffic)\" exchange 1";
  EXPECT_TRUE(succeeded(run(through_oshrun(kOneEach) + program), neighbourhoods("123")));
  EXPECT_TRUE(ended(run(through_launcher(kOneEach) + program), 1,
                    "*shmem_init: * a wrapper has cleared the variables that name its job*"));
}

// Under Yama, only the descendants of a PE's tracer may read its memory.
TEST_F(Traffic, EachPeNamesATracerThatIsAboveItsNeighbours) {
  expect_both_ways("node1:2,node2:2", "sh -c 'tracer above_neighbours; exit'",
                   "may read\nmay read\nmay read\nmay read\n");
}

TEST_F(Traffic, FlowsWhenMorePesCallThanAListenerCanQueue) {
  EXPECT_TRUE(succeeded(run("limit=/proc/sys/net/core/somaxconn; old=$(<$limit); echo 1 >$limit; "
                            "PGAS_TRANSPORT=ucx PGAS_PES_PER_NODE=1 oshrun -n 16 traffic throng; "
                            "status=$?; echo $old >$limit; exit $status"),
                        "16\n"));
}

// These hosts share their cores, so their speeds say nothing.
TEST_F(Traffic, PassesOshcheckUnlessAHostHasOtherLimits) {
  const std::string launcher = through_oshrun("node1:2,node2:1,node3:2");
  const std::string oshcheck = "oshcheck --seconds=0.05 --slow-factor=1000000";
  const Result healthy = run(launcher + oshcheck);
  EXPECT_TRUE(ended(healthy, 0, "*"));
  EXPECT_TRUE(matches(healthy.out,
                      "node\\[1-3] (3 nodes of 1 to 2 PEs):\n  transport * on tcp/eth0\n*"
                      "\nNo problems found.\n"));
  const Result odd =
      run(launcher + "sh -c '[ $(hostname) != node2 ] || ulimit -n 500; exec " + oshcheck + "'");
  EXPECT_TRUE(ended(odd, 1, "*"));
  EXPECT_TRUE(matches(odd.out,
                      "node\\[1,3] (2 nodes of 2 PEs):*1 problem found:\n"
                      "- Nodes differ in \"open files\". * but 500 on node2.\n  Remedy: *"));
}

// The program that is linked with the MPI which can join the launcher.
std::string with_mpi() { return uses_pmi() ? "with_mpich " : "with_mpi "; }

// The MPI_Finalize of MPICH 4.0 can hang over TCP, so MPICH gets one host, and pgas three nodes.
void expect_equal_numbers(const std::string& order) {
  SCOPED_TRACE(order);
  expect_both_ways(
      uses_pmi() ? "node2:3" : "node1:2,node2:1",
      (uses_pmi() ? "env PGAS_PES_PER_NODE=1 " : "") + with_mpi() + "both " + order,
      "PE 0 of 3 is rank 0 of 3\nPE 1 of 3 is rank 1 of 3\nPE 2 of 3 is rank 2 of 3\n");
}

TEST_F(Mpi, MayStartFirst) {
  expect_equal_numbers("mpi mpi");
  expect_equal_numbers("mpi shmem");
}

// The thread that MPI has had PMIx start lives for as long as we use PMIx.
TEST_F(Mpi, LeavesNoThreadThatOutlivesTheProgram) {
  expect_equal_numbers("mpi shmem pthread_exit");
}

TEST_F(Mpi, HasTheWholeJobOnOneHost) {
  EXPECT_TRUE(
      succeeded(run(std::string(kOwnDirectory) + "oshrun -n 2 " + with_mpi() + "both mpi mpi"),
                "PE 0 of 2 is rank 0 of 2\nPE 1 of 2 is rank 1 of 2\n"));
}

TEST_F(Mpi, StopsTheJobIfAScriptHidesItFromOshrun) {
  for (const std::string order : {"mpi mpi", "shmem shmem"}) {
    const Result result =
        run(kOwnDirectory + ("oshrun -n 2 sh -c '" + with_mpi() + "both " + order + "'"));
    EXPECT_TRUE(ended(result, 1, "*pgas: PE *MPI*"));
  }
}

TEST_F(Mpi, StopsTheJobIfAWrapperHidesTheLauncherFromIt) {
  const std::string wrapper = "env -i PATH=\"$PATH\" HOME=$HOME OMPI_MCA_orte_tmpdir_base=$TMPDIR ";
  EXPECT_TRUE(ended(run(through_oshrun("node1:1,node2:1") + wrapper + with_mpi() + "both mpi mpi"),
                    1, "*pgas: PE *MPI*"));
}

TEST_F(Mpi, MayStartSecond) {
  expect_equal_numbers("shmem mpi");
  expect_equal_numbers("shmem shmem");
}

}  // namespace
}  // namespace jobs
