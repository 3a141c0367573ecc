// Tasks of launchers that the library cannot talk to. Their variables stand in for them.
#include "command.h"
#include "hellos.h"

namespace jobs {
namespace {

TEST(OtherLaunchers, OneOfSeveralTasksIsRefused) {
  for (const std::string name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "MPI_LOCALNRANKS",
        "MV2_COMM_WORLD_SIZE", "PALS_LOCAL_SIZE", "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE"}) {
    EXPECT_TRUE(ended(run(name + "=4 scenario hello"), 1,
                      "pgas: PE 0: shmem_init: *4 tasks (" + name + ")*`oshrun -n 4`\n"));
    EXPECT_TRUE(printed(run(name + "=1 scenario hello"), hellos(1)));
    EXPECT_TRUE(printed(run(name + "=4 oshrun -n 2 scenario hello"), hellos(2)));
  }
  EXPECT_TRUE(ended(run("TORCHELASTIC_RUN_ID=a WORLD_SIZE=4 scenario hello"), 1, "*4 tasks*"));
}

// The size that some give is of one host, so even task 0 of 1 may have company.
TEST(OtherLaunchers, ATaskOfAJobOfUnknownSizeIsRefused) {
  for (const std::string task :
       {"PMI_RANK=1", "SLURM_PROCID=1", "FLUX_TASK_RANK=2", "ALPS_APP_PE=0", "MP_CHILD=0",
        "PMI_ID=0 MPI_LOCALNRANKS=1", "PALS_RANKID=0 PALS_LOCAL_SIZE=1"}) {
    EXPECT_TRUE(ended(run(task + " scenario hello"), 1,
                      "pgas: PE *: shmem_init: this is task ? (" + task.substr(0, task.find('=')) +
                          ") of a launcher that offers neither PMIx nor PMI; *oshrun*"));
  }
}

TEST(OtherLaunchers, APmiThatIsOutOfReachIsNamed) {
  const std::string task = "PMI_RANK=1 PMI_SIZE=4 ";
  EXPECT_TRUE(
      ended(run(task + "PMI_FD=99 scenario hello"), 1,
            "pgas: PE 1: shmem_init: the launcher's descriptor 99 (PMI_FD) has been closed*"));
  EXPECT_TRUE(ended(run(task + "PMI_FD=x scenario hello"), 1, "*has not set PMI_FD to a number\n"));
  EXPECT_TRUE(ended(run(task + "PMI_PORT=127.0.0.1 scenario hello"), 1,
                    "*PMI_PORT * is not a known host and a port\n"));
  EXPECT_TRUE(ended(run(task + "PGAS_PMI_LIBRARY=./absent.so scenario hello"), 1,
                    "*cannot load PGAS_PMI_LIBRARY: ./absent.so: *"));
  EXPECT_TRUE(ended(run(task + "PGAS_PMI_LIBRARY=libm.so.6 scenario hello"), 1,
                    "*is no PMI-2 library*PMI2_Init\n"));
}

TEST(OtherLaunchers, AShellInAnAllocationIsNoTask) {
  for (const std::string shell :
       {"SLURM_PROCID=0 SLURM_NTASKS=4", "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1",
        "SLURM_PTY_PORT=1 PMI_JOBID=7.0 PMI_FD=9 PMI_RANK=0 PMI_SIZE=4", "WORLD_SIZE=4"}) {
    EXPECT_TRUE(printed(run(shell + " scenario hello"), hellos(1))) << shell;
  }
}

TEST(OtherLaunchers, AClearedEnvironmentDoesNotHideThem) {
  const std::string cleared = " -c 'env -i $(type -P scenario) hello; exit'";
  EXPECT_TRUE(ended(run("PMI_RANK=1 PMI_SIZE=4 bash" + cleared), 1, "*4 tasks (PMI_SIZE)*"));
  EXPECT_TRUE(ended(run("ln -s $BASH hydra_pmi_proxy; ./hydra_pmi_proxy" + cleared), 1,
                    "*hydra_pmi_proxy has started this task, and a wrapper has cleared*"));
}

TEST(OtherLaunchers, AProgramThatAPeRunsIsNoneOfTheirTasks) {
  EXPECT_TRUE(printed(run("PMI_SIZE=4 oshrun -n 1 scenario run_with_system 'scenario hello'"),
                      hellos(1) + "PE 0 is well"));
}

}  // namespace
}  // namespace jobs
