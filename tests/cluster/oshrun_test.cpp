// oshrun's options, streams and signals mean across hosts what they do on one.
#include <csignal>

#include "cluster.h"

namespace jobs {
namespace {

using Oshrun = Cluster;

TEST_F(Oshrun, PassesSettingsVariablesAndArgumentsIntact) {
  EXPECT_TRUE(
      succeeded(run("export SHMEM_A='1 2' SMA_A=\\\"3 PGAS_A=: UCX_A= FI_A=4 A=5; " +
                    through_oshrun("node2:1") +
                    R"(-x A -x 'B=6;$7' -- sh -c 'printf "<%s>" "$SHMEM_A" "$SMA_A" "$PGAS_A" )"
                    R"("${UCX_A-unset}" "$FI_A" )"
                    R"("$A" "$B" "$@"; echo' - '' : "it's" '"a  b"' --mca '*')"),
                R"(<1 2><"3><:><><4><5><6;$7><><:><it's><"a  b"><--mca><*>)"));
}

TEST_F(Oshrun, NeedsNoHomeVariable) {
  EXPECT_TRUE(succeeded(run("unset HOME; " + through_oshrun("node2:1") + "hostname"), "node2\n"));
}

TEST_F(Oshrun, NumbersPesInTheHostsOrderAndGivesTheFirstTheInput) {
  EXPECT_TRUE(
      succeeded(run("exec <<<typed; " + through_oshrun("node3:1,node1:1,node2:1") +
                    "-n 4 --tag-output sh -c 'echo $OSHRUN_PE/$OSHRUN_NPES $(hostname) $(cat)'"),
                "[0] 0/4 node3 typed\n[1] 1/4 node3\n[2] 2/4 node1\n[3] 3/4 node2\n"));
}

TEST_F(Oshrun, GivesAllOfALargeInputToAPeThatIsSlowToRead) {
  EXPECT_TRUE(succeeded(run("exec < <(seq 200000); " + through_oshrun("node2:1,node3:1") +
                            "sh -c 'sleep 0.5; tail -n 1'"),
                        "200000\n"));
}

TEST_F(Oshrun, NumbersPesByNodeOnRequest) {
  const std::string job = "--map-by node sh -c 'echo $OSHRUN_PE $(hostname)'";
  EXPECT_TRUE(
      succeeded(run(through_oshrun("node3:2,node1:1") + job), "0 node3\n1 node1\n2 node3\n"));
  EXPECT_TRUE(succeeded(run(through_oshrun("node3:1,node2:3") + job),
                        "0 node3\n1 node2\n2 node2\n3 node2\n"));
}

TEST_F(Oshrun, RunsOnTheHostsOfAPbsJob) {
  const std::string pbs =
      "printf 'node1.cluster.test\\nnode3.cluster.test\\n' >nodes; export "
      "PBS_NODEFILE=$PWD/nodes; ";
  EXPECT_TRUE(succeeded(run(with_this_launcher() + pbs + "oshrun traffic exchange 1"),
                        "0 on node1 with 0\n1 on node3 with 1\n"));
}

TEST_F(Oshrun, RunsSeveralProgramsAsOneJob) {
  EXPECT_TRUE(succeeded(
      run(through_oshrun(kOneEach) + "-n 1 sh -c 'echo a $OSHRUN_PE/$OSHRUN_NPES $(hostname)' : "
                                     "-n 2 sh -c 'echo b $OSHRUN_PE/$OSHRUN_NPES $(hostname)'"),
      "a 0/3 node1\nb 1/3 node2\nb 2/3 node3\n"));
}

TEST_F(Oshrun, BindsAsOnOneHost) {
  for (const std::string job : {"-n 2", "-n 2 --bind-to none", "-n 5 --bind-to core"}) {
    const std::string show = " --tag-output grep Cpus_allowed_list /proc/self/status";
    EXPECT_TRUE(succeeded(run(through_oshrun("node2:1") + (job + show)),
                          run("oshrun " + (job + show)).out));
  }
}

TEST_F(Oshrun, DryRunPrintsALineThatRunsTheJob) {
  const std::string line = "sh -c \"$(oshrun --dry-run --host node2,me@node3:2 hostname)\"";
  EXPECT_TRUE(succeeded(run(with_this_launcher() +
                            (has_slurm() ? "salloc -N 3 sh <<'END'\n" + line + "\nEND" : line)),
                        "node2\nnode3\nnode3\n"));
  EXPECT_EQ(run("grep -q -x me@node3 /run/cluster/logins").status, has_slurm() ? 1 : 0);
}

pid_t oshrun_of(Command& job) {
  return static_cast<pid_t>(number_after(job.await_err("ready\n"), "oshrun "));
}

// Under Slurm the process that we start is salloc.
std::string announcing_itself(const std::string& arguments) {
  return with_this_launcher() + "exec " + (has_slurm() ? "salloc --quiet --nodes=3 " : "") +
         "sh -c 'echo oshrun $$ >&2; exec \"$@\"' - oshrun --host node1,node2 " + arguments;
}

TEST_F(Oshrun, LeavesSignalsToThePes) {
  Command job(announcing_itself("traffic report_signals 7"));
  const pid_t oshrun = oshrun_of(job);
  std::string lines;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    kill(oshrun, signal);
    for (const char* pe : {"PE 0", "PE 1"}) {
      const std::string line = pe + (" got " + std::to_string(signal) + "\n");
      job.await_out(line);
      lines += line;
    }
  }
  EXPECT_TRUE(succeeded(job.finish(), lines));
}

TEST_F(Oshrun, PassesOnWhatIsTypedAtATerminal) {
  Command job(
      "cat >job <<'END'\n" + through_oshrun("node2:1") +
      "sh -c 'trap \"echo caught; exit 0\" INT; read word; echo read $word; sleep 600 & wait'"
      "\nEND\nscript -qec 'exec bash job' /dev/null");
  job.type("this\n");
  job.await_out("read this");
  job.type("\003");
  job.await_out("caught");
  EXPECT_EQ(job.finish().status, 0);
}

TEST_F(Oshrun, EndsTheJobOnEveryHost) {
  Command overran(through_oshrun(kOneEach) + "--timeout 1 sh -c 'setsid sleep 600 & sleep 600'");
  Command absent(through_oshrun("node3:1") + "./absent");
  Command killed(announcing_itself("scenario stand offspring"));
  kill(oshrun_of(killed), SIGKILL);
  EXPECT_TRUE(ended(overran.finish(), 124, "*oshrun: the job timed out after 1 s (--timeout)\n"));
  EXPECT_TRUE(
      ended(absent.finish(), 127, "*oshrun: PE 0 on node3 cannot run \"./absent\": No such*"));
  EXPECT_EQ(killed.finish().status, has_slurm() ? 0 : 128 + SIGKILL);  // salloc hides a signal.
}

}  // namespace
}  // namespace jobs
