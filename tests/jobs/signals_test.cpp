// Signals to oshrun and its PEs. finish() returns only when no process of the job is left.
#include <csignal>
#include <fstream>

#include "announced.h"
#include "command.h"

namespace jobs {
namespace {

constexpr int kForwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

TEST(Signals, ReachEveryPeAndLeaveTheOutcomeToThem) {
  for (const int signal : kForwarded) {
    Command job("exec oshrun -n 2 scenario await_signal");
    job.await_err("ready\n");
    kill(job.pid(), signal);
    const Result result = job.finish();
    const std::string got = " got " + std::to_string(signal);
    EXPECT_TRUE(ended(result, 0, "*ready\n"));
    EXPECT_EQ(sorted_lines(result.out), (std::vector{"PE 0" + got, "PE 1" + got}));
  }
}

TEST(Signals, EndAJobThatDoesNotHandleThem) {
  for (const bool whole_group : {false, true}) {
    Command job("exec oshrun -n 3 scenario stand offspring");
    job.await_err("ready\n");
    kill(whole_group ? -job.pid() : job.pid(), SIGTERM);
    EXPECT_TRUE(ended(job.finish(), 128 + SIGTERM,
                      "*ready\noshrun: PE ? was killed by signal 15 (SIGTERM, Terminated)\n"));
  }
}

TEST(Signals, ThatComeAfterTheLastPeLoseNoOutput) {
  Command job("exec oshrun -n 1 scenario all_leave_at_end_of_input exit3");
  const Announced processes(job);
  processes.let_pes_exit_unobserved(1);
  for (const int signal : kForwarded) kill(processes.inner_oshrun(), signal);
  kill(processes.inner_oshrun(), SIGCONT);
  const Result result = job.finish();
  EXPECT_TRUE(ended(result, 3, "*ready\noshrun: PE 0 exited with status 3\n"));
  EXPECT_EQ(result.out, "PE 0 is done\n");
}

TEST(Signals, EndTheWaitForAReaderThatIsStuck) {
  // More than our pipe takes, but little enough for the PE to get rid of.
  Command job("exec oshrun -n 1 sh -c 'echo pe $$. >&2; read go; seq 15000'");
  const auto pe = static_cast<pid_t>(number_after(job.await_err("."), "pe "));
  job.end_input();
  job.await_state(pe, Command::kReaped);
  kill(job.pid(), SIGTERM);
  job.await_exit(job.pid());
  EXPECT_EQ(job.finish().status, 128 + SIGTERM);
}

constexpr const char* kPlain = "exec oshrun -n 3 scenario stand offspring";
constexpr const char* kWrapped = "exec oshrun -n 3 sh -c 'scenario stand offspring; exit $?'";

void expect_no_trace(Command& job, const std::string& message) {
  const Result result = job.finish();
  EXPECT_TRUE(ended(result, 128 + SIGKILL, message));
  EXPECT_EQ(result.files, std::vector<std::string>());
}

pid_t only_child_of(pid_t parent) {
  const std::string id = std::to_string(parent);
  std::string children;
  std::getline(std::ifstream("/proc/" + id + "/task/" + id + "/children"), children);
  return static_cast<pid_t>(number_after(children, ""));
}

TEST(Kill, OfAPeLeavesNothing) {
  for (const char* line : {kPlain, kWrapped}) {
    Command job(line);
    kill(Announced(job).pe(1), SIGKILL);
    expect_no_trace(job, line == kPlain ? "*oshrun: PE 1 was killed by signal 9 (SIGKILL*"
                                        : "*oshrun: PE 1 exited with status 137\n");
  }
}

TEST(Kill, OfOshrunLeavesNothing) {
  for (const char* line : {kPlain, kWrapped}) {
    Command job(line);
    job.await_err("ready\n");
    kill(job.pid(), SIGKILL);
    expect_no_trace(job, "*ready\n");
  }
}

TEST(Kill, OfTheInnerProcessLeavesNothing) {
  for (const char* line : {kPlain, kWrapped}) {
    Command job(line);
    job.await_err("ready\n");
    kill(only_child_of(job.pid()), SIGKILL);
    expect_no_trace(job, "*ready\noshrun: killed by signal 9 (SIGKILL, Killed)\n");
  }
}

TEST(Kill, OfBothProcessesStillEndsPesBehindAWrapper) {
  Command job("exec oshrun -n 3 sh -c 'scenario stand; exit $?'");
  job.await_err("ready\n");
  const pid_t inner = only_child_of(job.pid());
  kill(job.pid(), SIGSTOP);
  job.await_state(job.pid(), 'T');
  kill(inner, SIGKILL);
  kill(job.pid(), SIGKILL);
  expect_no_trace(job, "*ready\n");
}

// /dev/shm belongs to everybody, so this looks at what the PE maps instead.
TEST(Kill, CanLeaveNoSharedMemoryBecauseNoneHasAName) {
  Command job("exec oshrun -n 2 scenario stand");
  std::ifstream maps("/proc/" + std::to_string(Announced(job).pe(1)) + "/maps");
  int shared = 0;
  for (std::string line; std::getline(maps, line);) {
    if (!matches(line, "* rw-s *")) continue;
    ++shared;
    EXPECT_TRUE(matches(line, "* /memfd:pgas-* (deleted)"));
  }
  EXPECT_GT(shared, 0);
}

TEST(Kill, IsWhatBecomesOfProcessesThatOutliveAGoodJob) {
  EXPECT_TRUE(
      printed(run("oshrun -n 2 sh -c 'setsid sleep 600 & echo started'"), "started\nstarted"));
}

}  // namespace
}  // namespace jobs
