// What only a real Slurm can show. scripts/slurm-test runs these.
#include "cluster.h"

namespace jobs {
namespace {

using Slurm = Cluster;

constexpr const char* kPrintPlace = " sh -c 'echo $OSHRUN_PE $(hostname)'";

TEST_F(Slurm, OshrunUsesTheWholeAllocation) {
  EXPECT_TRUE(succeeded(
      run(std::string("salloc -N 2 --ntasks-per-node=2 -w node2,node3 oshrun") + kPrintPlace),
      "0 node2\n1 node2\n2 node3\n3 node3\n"));
}

TEST_F(Slurm, OshrunStartsMorePesThanTheAllocationHasCpus) {
  EXPECT_TRUE(succeeded(
      run("salloc -N 3 --ntasks-per-node=1 oshrun --ppn 6 hostname | sort | uniq -c | xargs"),
      "6 node1 6 node2 6 node3"));
}

TEST_F(Slurm, OshrunWorksInAnAllocationForThreads) {
  EXPECT_TRUE(succeeded(
      run(with_this_launcher() + "salloc -N 2 --ntasks-per-node=1 --cpus-per-task=2 oshrun nproc"),
      run("nproc; nproc").out));
}

// Left to itself, the pmix plugin hangs about one such step in ten.
TEST_F(Slurm, StepsOnTheLastHostsOfTheAllocationStart) {
  EXPECT_TRUE(succeeded(run(with_this_launcher() +
                            "salloc -N 3 sh -c 'for i in $(seq 40); do "
                            "oshrun --host node2,node3 traffic throng; done' | uniq -c | xargs"),
                        "40 2\n"));
}

TEST_F(Slurm, OshrunWorksInABatchScript) {
  EXPECT_TRUE(succeeded(run("sbatch --quiet --wait -N 2 -w node2,node3 -o log -e errors --wrap "
                            "'oshrun -n 2 traffic exchange 1' && cat log"),
                        "0 on node2 with 0\n1 on node3 with 1\n"));
}

// The options of the command line fit the script to this cluster.
TEST_F(Slurm, TheBatchScriptOfTheManualRuns) {
  EXPECT_TRUE(
      succeeded(run("sed -n '/^#!.bin.sh/,/^oshrun/p' " CLUSTERS_PAGE " >job; "
                    "printf '#!/bin/sh\\nexec traffic throng\\n' >hello; chmod +x hello; "
                    "sbatch --quiet --wait -N 3 --ntasks-per-node=4 -o log -e errors job && "
                    "cat log"),
                "12\n"));
}

TEST_F(Slurm, SettingsForTheUsersOwnStepsDoNotStopOshrun) {
  EXPECT_TRUE(succeeded(run("SLURM_EXACT=1 SLURM_WAIT=1 salloc -N 2 oshrun -n 2 "
                            "sh -c 'sleep $((OSHRUN_PE * 3)); echo done'"),
                        "done\ndone\n"));
}

TEST_F(Slurm, SeveralTasksWithoutPmixStopWithTheRemedy) {
  const Result result = run("srun --mpi=none -N 3 scenario hello");
  EXPECT_TRUE(ended(result, 1, "*pgas: *3 tasks*srun --mpi=pmix*"));
  EXPECT_EQ(result.out, "");
}

}  // namespace
}  // namespace jobs
