// How a job ends, and with what status and message.
#include <csignal>
#include <thread>

#include "announced.h"
#include "command.h"

namespace jobs {
namespace {

void expect_pe_1_to_end_the_job(const std::string& how, int status, const std::string& cause) {
  for (const std::string others : {" barrier", " compute"}) {
    EXPECT_TRUE(ended(run("oshrun -n 3 scenario one_leaves " + (how + others)), status,
                      "oshrun: PE 1 " + cause + "\n"))
        << others;
  }
}

TEST(Ending, ACrashEndsTheJob) {
  expect_pe_1_to_end_the_job("crash", 139, "was killed by signal 11 (SIGSEGV, Segmentation fault)");
  expect_pe_1_to_end_the_job("abort", 134, "was killed by signal 6 (SIGABRT, Aborted)");
}

TEST(Ending, AFailingExitEndsTheJobWithItsStatus) {
  expect_pe_1_to_end_the_job("exit3", 3, "exited with status 3");
}

// Unlike exit, _exit gives the library no chance to finalize.
TEST(Ending, VanishingWithoutFinalizeFailsTheJobIfOthersStay) {
  const std::string cause = "exited without calling shmem_finalize, while other PEs still need it";
  expect_pe_1_to_end_the_job("_exit0", 1, cause);
  EXPECT_TRUE(ended(run("oshrun -n 3 scenario one_leaves _exit0 finalize"), 1, "*" + cause + "\n"));
}

// PE 0 hears of the failure late, and by then cannot reach PE 2.
TEST(Ending, APeThatIsStillInInitAddsNoErrorOfItsOwn) {
  const Result result = run("oshrun -n 3 scenario error_after_init slow_to_share");
  EXPECT_TRUE(ended(result, 1, "pgas: PE 1: shmem_int_p: *"));
  EXPECT_FALSE(matches(result.err, "*shmem_init*")) << result.err;
}

TEST(Ending, LeavingBeforeInitEndsThoseThatWaitInIt) {
  EXPECT_TRUE(ended(run("oshrun -n 3 scenario one_leaves_before_init return"), 1,
                    "oshrun: PE 1 exited without calling shmem_init, while other PEs still*"));
  EXPECT_TRUE(ended(run("oshrun -n 3 scenario one_leaves_before_init exit3"), 3,
                    "oshrun: PE 1 exited with status 3\n"));
}

TEST(Ending, AWrapperCannotHideACrash) {
  EXPECT_TRUE(ended(run("oshrun -n 3 sh -c 'scenario one_leaves crash wait; true'"), 1,
                    "*oshrun: PE 1 exited without calling shmem_finalize*"));
}

TEST(Ending, AllPesMayReturnTogetherWithoutFinalize) {
  Command job("oshrun -n 3 scenario all_leave_at_end_of_input return");
  const Announced processes(job);
  processes.let_pes_exit_unobserved(3);
  kill(processes.inner_oshrun(), SIGCONT);
  const Result result = job.finish();
  EXPECT_TRUE(ended(result, 0, "*ready\n"));
  EXPECT_EQ(sorted_lines(result.out), sorted_lines("PE 0 is done\nPE 1 is done\nPE 2 is done"));
}

TEST(Ending, AFailureOfAllPesIsReportedOnce) {
  EXPECT_TRUE(ended(run("oshrun -n 8 sh -c 'exit 3'"), 3, "oshrun: PE ? exited with status 3\n"));
}

TEST(Ending, AFailureAfterFinalizeIsStillReported) {
  const Result exited = run("oshrun -n 2 scenario one_leaves_after_finalize exit3");
  EXPECT_TRUE(ended(exited, 3, "oshrun: PE 1 exited with status 3 after shmem_finalize\n"));
  EXPECT_EQ(sorted_lines(exited.out), sorted_lines("PE 0 is done\nPE 1 is done"));
  EXPECT_TRUE(ended(run("oshrun -n 2 scenario one_leaves_after_finalize crash"), 139,
                    "oshrun: PE 1 was killed by signal 11 (*) after shmem_finalize\n"));
}

TEST(Ending, StartPesFinalizesAtExitUnlessThePeFails) {
  EXPECT_TRUE(printed(run("oshrun -n 3 scenario legacy_start"), "read 100"));
  EXPECT_TRUE(ended(run("oshrun -n 3 scenario legacy_start exit3"), 3,
                    "oshrun: PE 1 exited with status 3\n"));
}

TEST(Ending, TimeoutEndsOnlyAJobThatOverruns) {
  EXPECT_TRUE(ended(run("oshrun -n 2 --timeout 0.1 scenario stand offspring"), 124,
                    "*oshrun: the job timed out after 0.1 s (--timeout)\n*"));
  EXPECT_TRUE(printed(run("oshrun -n 1 --timeout=1000 scenario hello"), "PE 0 of 1"));
}

// Standard input stays open, so a PE that reads it never gets further.
Result run_global_exit(const std::string& arguments) {
  Command job("oshrun -n 3 scenario global_exit " + arguments + "; status=$?; cat file?; " +
              "exit $status");
  job.await_exit(job.pid());
  return job.finish();
}

void expect_everything_flushed(const std::string& arguments) {
  SCOPED_TRACE(arguments);
  const std::string lines =
      "output of 0\noutput of 1\noutput of 2\nfile of 0\nfile of 1\nfile of 2\n";
  EXPECT_TRUE(printed(run_global_exit("0 " + arguments), lines));
  const Result failed = run_global_exit("7 " + arguments);
  EXPECT_TRUE(ended(failed, 7, "oshrun: PE 1 called shmem_global_exit with status 7\n"));
  EXPECT_EQ(sorted_lines(failed.out), sorted_lines(lines));
}

TEST(GlobalExit, FlushesEveryPeWhateverItIsDoing) {
  for (const char* others : {"compute", "barrier", "wait", "read", "finalize"}) {
    expect_everything_flushed(others);
  }
}

TEST(GlobalExit, FlushesEveryPeWhenExitHandlersCallTheLibrary) {
  for (const std::string others : {"compute", "barrier", "finalize"}) {
    expect_everything_flushed(others + " finalize_at_exit");
    expect_everything_flushed(others + " finalize_at_exit free_at_exit");
  }
}

TEST(GlobalExit, EndsPesThatAreFinalizingAtExit) {
  EXPECT_TRUE(printed(run("oshrun -n 3 scenario legacy_start_and_global_exit"),
                      "output of 0\noutput of 1\noutput of 2"));
}

TEST(GlobalExit, RunsTheCallersExitHandlers) {
  EXPECT_TRUE(matches(run_global_exit("0 barrier goodbye_at_exit").out, "*goodbye\n*"));
  const Result held_up = run_global_exit("0 barrier goodbye_at_exit held_up");
  EXPECT_TRUE(ended(held_up, 0, "held up\n"));
  EXPECT_TRUE(matches(held_up.out, "*goodbye\n*"));
}

TEST(GlobalExit, LetsStaticDestructorsReleaseWhatTheyOwn) {
  EXPECT_TRUE(printed(run("oshrun -n 1 static_owner global_exit"), "released\ngoodbye"));
}

TEST(GlobalExit, NoPeGetsPastFinalize) {
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario finalize_after_global_exit"), ""));
}

// Both outlast the five seconds that PEs have to exit, so they run side by side.
TEST(GlobalExit, WaitsForASlowReaderButNotForAStuckHandler) {
  Command slow("oshrun -n 1 scenario global_exit_with_a_megabyte_unflushed | (sleep 6; wc -c)");
  EXPECT_TRUE(
      ended(run_global_exit("0 barrier hang_at_exit"), 0, "*PE 1* 5 s after shmem_global_exit\n"));
  EXPECT_TRUE(printed(slow.finish(), "1000000"));
}

TEST(GlobalExit, DoesNotCountTheTimeInWhichTheJobIsStopped) {
  Command job("exec oshrun -n 2 scenario global_exit 0 barrier slow_at_exit");
  job.await_err("leaving\n");
  std::this_thread::sleep_for(std::chrono::milliseconds(300));  // For oshrun to start counting.
  ASSERT_EQ(kill(-job.pid(), SIGSTOP), 0);
  std::this_thread::sleep_for(std::chrono::seconds(5));
  ASSERT_EQ(kill(-job.pid(), SIGCONT), 0);
  const Result result = job.finish();
  EXPECT_TRUE(ended(result, 0, "leaving\n"));
  EXPECT_TRUE(matches(result.out, "*goodbye\n*"));
}

}  // namespace
}  // namespace jobs
