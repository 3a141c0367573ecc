// How oshrun picks a launcher, and what it does about one that misbehaves. tests/cluster has the
// real ones.
#include <csignal>

#include "command.h"
#include "fake_launchers.h"

namespace jobs {
namespace {

// Hides the launchers that this machine has.
Result dry_run_with_only(const std::string& fakes) {
  return run(
      fakes +
      "ln -s $(type -P oshrun echo printf sed) .; PATH=$PWD; oshrun --dry-run --host n1:2,n2 true");
}

std::string mpich() { return fake("mpirun", "HYDRA build details:"); }

TEST(Handover, SpeaksEachLaunchersDialect) {
  const std::string keeper = " /*/oshrun --task-of-* 2,1 +true\n";
  for (const auto& [fakes, command] : std::initializer_list<std::pair<std::string, std::string>>{
           {open_mpi_4(), "mpirun --mca * --host n1,n1,n2 -n 3 *"},
           {fake("mpirun", "mpirun (Open MPI) 5.0.8"),
            "mpirun --forward-signals * --host n1,n1,n2 *"},
           {mpich() + fake("prterun", "prterun (PRRTE) 3.0.14"),
            "prterun * seq:OVERSUBSCRIBE --host n1,n1,n2 *"},
           {mpich() + fake("mpirun.openmpi", "mpirun.openmpi (OpenRTE) 4.1.4"),
            "mpirun.openmpi --mca *"},
           {allocation() + open_mpi_4(), "srun --mpi=pmix * --ntasks=3 --nodelist n1,n1,n2"},
           {allocation() + "export FAKE_MPI_TYPES=pmi2; ", "srun --mpi=pmi2 *"},
           {allocation() + "export SLURM_MPI_TYPE=pmi2; ", "srun --mpi=pmi2 *"},
           {allocation() + open_mpi_4() + "export FAKE_MPI_TYPES=none; ", "mpirun *"},
           {allocation() + open_mpi_4() + "export OSHRUN_LAUNCHER=mpirun; ", "mpirun *"},
       }) {
    EXPECT_TRUE(matches(dry_run_with_only(fakes).out, command + keeper));
  }
}

TEST(Handover, GivesHydraAHostfile) {
  for (const std::string& fakes :
       {mpich(), fake("mpiexec", "Intel(R) MPI Library"), open_mpi_4() + hydra()}) {
    EXPECT_TRUE(matches(
        dry_run_with_only(fakes).out,
        "* n1:2 n2:1 >* mpi* -machinefile /dev/fd/3 -n 3 /*/oshrun --task-of-hydra 2,1 +true)\n"));
  }
  EXPECT_TRUE(matches(run(hydra() + "oshrun --dry-run --map-by node --host a:2,me@b:2 true").out,
                      "*' a:1 'b:1 user=me' >*"));
  EXPECT_TRUE(matches(run(hydra() + "oshrun --dry-run --map-by node --host a,b:3 true").out,
                      "*' a:1 b:1 b:1 b:1 >*"));
}

// From Slurm 23.11 on, srun refuses it beside an arbitrary distribution.
TEST(Handover, GivesSrunNoNumberOfNodes) {
  const std::string line = dry_run_with_only(allocation()).out;
  EXPECT_TRUE(matches(line, "srun * --distribution=arbitrary *"));
  EXPECT_FALSE(matches(line, "*--nodes*")) << line;
}

// Slurm's pmix plugin can hang unless the step's hosts are the first of the job's.
TEST(Handover, ShowsSrunOnlyTheHostsOfTheStep) {
  const std::string oshrun = allocation() + "oshrun --host n3:2,n2 ";
  EXPECT_TRUE(matches(run(oshrun + "--dry-run true").out, "env SLURM_JOB_NODELIST=n2,n3 srun *"));
  EXPECT_TRUE(printed(run(oshrun + "-n 1 printenv SLURM_JOB_NODELIST"), "n[1-3]"));
}

TEST(Handover, SaysWhatToInstall) {
  EXPECT_TRUE(ended(dry_run_with_only(""), 1,
                    "oshrun: a job on other hosts needs a launcher; install MPICH, Open MPI 4 or "
                    "later, or PRRTE\n"));
  EXPECT_TRUE(ended(dry_run_with_only(fake("mpirun", "mpirun (Open MPI) 2.1.1")), 1,
                    "*(mpirun is none that pgas can use: *2.1.1*install*"));
  EXPECT_TRUE(ended(dry_run_with_only(allocation() + "export FAKE_MPI_TYPES=none; "), 1,
                    "*or Slurm's pmi2 plugin\n"));
  EXPECT_TRUE(ended(dry_run_with_only(open_mpi_4() + "export OSHRUN_LAUNCHER=absent; "), 1,
                    "oshrun: OSHRUN_LAUNCHER \"absent\" is neither srun *\n"));
}

TEST(Handover, DryRunPrintsALineThatRunsTheSameJob) {
  const std::string job =
      R"( --tag-output --timeout 100 -x 'B=$b' --dry-run -- sh -c 'printf "<%s>" "$PGAS_A" "$B" "$@"; echo')"
      R"( - '' : "it's" '"a  b"' '*' >line; cat line >&2; env -u PGAS_A sh line)";
  for (const std::string hosts : {"", "--host a", "--host me@a"}) {
    const Result result = run(open_mpi_4() + "PGAS_A='x y' oshrun -n 1 " + (hosts + job));
    EXPECT_TRUE(
        ended(result, 0, hosts.empty() ? "/*/oshrun *--timeout 100 *" : "*timeout * 100 mpirun *"));
    EXPECT_EQ(result.out, "[0] <x y><$b><><:><it's><\"a  b\"><*>\n");
  }
}

TEST(Handover, DryRunStartsNothing) {
  for (const std::string hosts : {"a", "localhost"}) {
    EXPECT_EQ(
        run(open_mpi_4() + "oshrun --host " + hosts + " --dry-run touch ran; test -e ran").status,
        1);
  }
}

TEST(Handover, PutsAListOfHostsThatIsTooLongForAnArgumentInAFile) {
  EXPECT_TRUE(matches(
      run(open_mpi_4() + "seq -f node%g 500 >hosts; oshrun -f hosts --ppn 64 --dry-run true").out,
      "(f=$(mktemp) * node500 >* mpirun * --hostfile /dev/fd/3 -n 32000 *"));
}

TEST(Handover, TheStatusIsThatOfTheFirstFailure) {
  // PE 1 waits until the keeper of PE 0 is gone.
  EXPECT_TRUE(
      ended(run(open_mpi_4() + "mkfifo pipe; oshrun --host a,b sh -c 'if [ $OSHRUN_PE = 0 ]; "
                               "then echo $PPID >pipe; exit 3; fi; "
                               "tail -s 0.02 -f --pid $(cat pipe) /dev/null; exit 9'"),
            3, "oshrun: PE 0 on * exited with status 3\n"));
}

TEST(Handover, DoesNotBelieveALauncherThatSucceedsWithoutAPe) {
  EXPECT_TRUE(ended(run(open_mpi_4() + "FAKE_SILENT_HOST=b oshrun --host a,b true"), 1,
                    "oshrun: mpirun ended before all PEs had; a host may be down or cut off\n"));
}

TEST(Handover, PassesStandardErrorOnUnchanged) {
  const Result result =
      run(open_mpi_4() + R"(oshrun --host a sh -c 'printf "a\036b\n\036osh\nc" >&2')");
  EXPECT_TRUE(ended(result, 0, "a\036b\n\036osh\nc"));
}

TEST(Handover, EndsAJobWhoseOutputIsLost) {
  EXPECT_TRUE(ended(run(open_mpi_4() + "oshrun --host a,b yes | head -1"), 128 + SIGPIPE,
                    "oshrun: cannot write the job's output: Broken pipe\n"));
  EXPECT_TRUE(ended(run(open_mpi_4() + "oshrun --host a echo >/dev/full"), 1, "*No space left*"));
}

// Each takes some seconds, so they run side by side.
TEST(Handover, EndsALauncherThatHangs) {
  const std::string hanging = open_mpi_4() + "export FAKE_HANG=1; ";
  Command failed(hanging + "oshrun --host a sh -c 'exit 3'");
  Command overran(hanging + "oshrun --host a --timeout 0.1 sleep 600");
  Command unreached(hanging + "FAKE_SILENT_HOST=b exec oshrun --host a,b echo ready");
  Command orphaned(hanging + "exec oshrun --host a sh -c 'echo ready; sleep 600'");
  for (const auto& [job, signal] : {std::pair(&unreached, SIGINT), std::pair(&orphaned, SIGKILL)}) {
    job->await_out("ready\n");
    kill(job->pid(), signal);
  }
  EXPECT_TRUE(ended(failed.finish(), 3, "oshrun: PE 0 on * exited with status 3\n"));
  EXPECT_TRUE(ended(overran.finish(), 124, "oshrun: the job timed out after 0.1 s (--timeout)\n"));
  EXPECT_TRUE(
      ended(unreached.finish(), 128 + SIGINT, "*(SIGINT, Interrupt) did not reach every PE\n"));
  EXPECT_TRUE(ended(orphaned.finish(), 128 + SIGKILL, ""));
}

}  // namespace
}  // namespace jobs
