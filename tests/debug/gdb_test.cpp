// oshrun --gdb, from a pipe and from a terminal.
#include <csignal>

#include "places.h"

namespace jobs {
namespace {

Result debug(const std::string& commands, const std::string& job) {
  return run("printf '" + commands + "' | oshrun " + job);
}

// The terminal shows "status" and the job's, and then whether it echoes.
std::string in_a_terminal(const std::string& job) {
  return "cat >job <<'END'\ntrap : INT; oshrun " + job +
         "; echo status $?; stty -a | grep -ow -- '-\\?echo'\nEND\nscript -qec 'exec bash job' "
         "/dev/null";
}

TEST(Gdb, RunsTheChosenPeAndTheOthersAsUsual) {
  const std::string commands =
      "set breakpoint pending on\\nbreak shmem_finalize\\nrun\\nprint "
      "(int)shmem_my_pe()\\ncontinue\\n";
  for (const auto& [flag, pe] : {std::pair("--gdb", "0"), std::pair("--gdb=2", "2")}) {
    const Result result = debug(commands, std::string("-n 3 ") + flag + " program hello");
    EXPECT_TRUE(ended(result, 0, "*"));
    EXPECT_TRUE(matches(result.out, std::string("*$1 = ") + pe + "\n*exited normally*"));
    EXPECT_TRUE(matches(result.out, "*PE 1 of 3\n*"));
  }
}

TEST(Gdb, ShowsACrashAndThenEndsTheJob) {
  const Result result = debug("run\\nbacktrace\\n", "-n 2 --gdb=1 program crash store");
  EXPECT_TRUE(ended(result, 1, "*oshrun: gdb has quit, and PE 1 had not exited by itself\n"));
  EXPECT_TRUE(matches(result.out, "*SIGSEGV*#0 *store*crashes.c:*"));
}

TEST(Gdb, PassesOnTheArgumentsAndTheStatus) {
  const Result result = debug("run\\n", "-n 1 --gdb sh -c 'echo \"<$0>\"; exit 3' 'a  *b'");
  EXPECT_TRUE(ended(result, 3, "*oshrun: PE 0 exited with status 3\n"));
  EXPECT_TRUE(matches(result.out, "*<a  *b>\n*"));
}

TEST(Gdb, OutlastsAJobThatAnotherPeEnds) {
  Command job("oshrun -n 2 --gdb=0 program crash store");
  job.type("run\n");
  job.await_err("oshrun: the job has ended; quit gdb when you are done\n");
  job.type("print 6 * 7\n");
  job.await_out("= 42");
  EXPECT_TRUE(ended(job.finish(), 128 + SIGSEGV, "*oshrun: PE 1 was killed by signal 11*"));
}

TEST(Gdb, GetsCtrlCAtItsPromptAndWhileThePeRuns) {
  Command job(in_a_terminal("-n 2 --gdb program released_by_input"));
  job.await_out("(gdb) ");
  job.type("\003");
  job.await_out("Quit");
  job.type("run\n");
  job.await_out("ready");
  job.type("\003");
  job.await_out("received signal SIGINT");
  job.type("echo going on\\n\ncontinue\n");
  job.await_out("Continuing.");
  job.type("\004");
  job.await_out("exited normally");
  job.type("quit\n");
  job.await_out("status 0\r\necho");
  EXPECT_EQ(job.finish().status, 0);
}

TEST(Gdb, AloneGetsAnInterruptThatIsSentToOshrun) {
  Command job("exec oshrun -n 2 --gdb program hello");
  job.await_out("(gdb) ");
  kill(job.pid(), SIGINT);
  job.await_err("Quit");
  job.type("run\n");
  EXPECT_TRUE(ended(job.finish(), 0, "*"));
}

TEST(Gdb, LeavesTheTerminalUsableAfterATimeout) {
  Command job(in_a_terminal("-n 2 --timeout 3 --gdb program hello"));
  job.await_out("status 124\r\necho");
  EXPECT_EQ(job.finish().status, 0);
}

TEST(Gdb, SaysWhyItCannotWork) {
  EXPECT_TRUE(ended(run("oshrun -n 2 --gdb=2 program hello"), 2,
                    "oshrun: --gdb=2 is not valid; the job's last PE is 1\n"));
  for (const std::string pe : {"-1", "x", ""}) {
    EXPECT_TRUE(ended(run("oshrun --gdb=" + pe + " program hello"), 2,
                      "oshrun: --gdb \"*\" is not valid; it takes the number of a PE\n"));
  }
  EXPECT_TRUE(ended(run("oshrun --dry-run --host 127.0.0.1,other.invalid --gdb program hello"), 2,
                    "oshrun: --gdb needs all PEs on this host; *"));
  EXPECT_TRUE(ended(run("ln -s $(which oshrun program) . && PATH=$PWD oshrun --gdb program hello"),
                    127, "oshrun: --gdb needs gdb, which is not on PATH; install it\n"));
  EXPECT_TRUE(
      ended(run("oshrun --gdb ./absent"), 127, "oshrun: cannot run \"./absent\": No such*"));
  EXPECT_TRUE(ended(run("oshrun --gdb render"), 126,
                    "oshrun: --gdb needs a compiled program, and \"render\" is none\n"));
}

}  // namespace
}  // namespace jobs
