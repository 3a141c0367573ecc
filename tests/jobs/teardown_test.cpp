// What shmem_global_exit flushes, and what it does about a destructor that fails.
#include <list>

#include "command.h"
#include "transports.h"

namespace jobs {
namespace {

constexpr const char* kComputing = "0";
constexpr const char* kCaller = "1";

std::string job(int status, const std::string& pe, const std::string& fault) {
  return "oshrun -n 3 teardown " + std::to_string(status) + " " + pe + " " + fault +
         "; status=$?; cat file? stream?; exit $status";
}

std::string all_output(const std::string& but_for_the_stream_of = "") {
  std::string lines;
  for (const std::string pe : {"0", "1", "2"}) {
    lines.append("output of " + pe).append("\nfile of " + pe + "\n");
    if (pe != but_for_the_stream_of) lines += "stream of " + pe + "\n";
  }
  return lines;
}

TEST(Teardown, FlushesTheStdioAndStaticStreamsOfEveryPe) {
  for (const std::string& over : transports()) {
    EXPECT_TRUE(printed(run(over + job(0, kCaller, "none")), all_output())) << over;
  }
}

void expect_crash_to_change_nothing(const std::string& over, int status, const std::string& pe,
                                    const std::string& fault, const std::string& signal) {
  const Result result = run(over + job(status, pe, fault));
  EXPECT_TRUE(
      ended(result, status, "*pgas: PE " + pe + ": * crashed with " + signal + " after shmem_*"))
      << over;
  EXPECT_EQ(sorted_lines(result.out), sorted_lines(all_output())) << over << pe << " " << fault;
}

TEST(Teardown, ACrashChangesNeitherTheStatusNorWhatIsFlushed) {
  for (const std::string& over : transports()) {
    expect_crash_to_change_nothing(over, 0, kComputing, "crash", "SIGSEGV");
    expect_crash_to_change_nothing(over, 7, kComputing, "abort", "SIGABRT");
    expect_crash_to_change_nothing(over, 0, kCaller, "abort", "SIGABRT");
    expect_crash_to_change_nothing(over, 7, kCaller, "crash", "SIGSEGV");
  }
}

TEST(Teardown, AnExitWithAnotherStatusDoesNotChangeTheJobs) {
  for (const char* pe : {kComputing, kCaller}) {
    EXPECT_TRUE(printed(run(job(0, pe, "exit")), all_output())) << pe;
  }
}

TEST(Teardown, AHandlerMayJoinAThreadThatPrints) {
  const std::string job = "oshrun -n 2 scenario handler_joins_a_thread ";
  for (const char* main_thread : {"compute", "pthread_exit"}) {
    EXPECT_TRUE(printed(run(job + main_thread), "worker has stopped\nresults")) << main_thread;
  }
}

// From version 2.41 on, the GNU C library lets only one thread into exit().
TEST(Teardown, HandlersRunIfMainReturnsMeanwhile) {
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario return_during_global_exit"), "exited"));
}

TEST(Teardown, LosesNoStdioWhileAThreadIsInDlopen) {
  const Result result = run("oshrun -n 2 scenario global_exit_during_dlopen && cat file0");
  EXPECT_TRUE(ended(result, 0, "*PE 0: * cut short *"));
  EXPECT_EQ(result.out, "file of 0\n");
}

// Each takes the five seconds, so they run side by side.
TEST(Teardown, AHangIsCutShortAndLosesNoStdio) {
  struct Case {
    Case(const std::string& over, int given_status, const char* hanging_pe)
        : status(given_status), pe(hanging_pe), command(over + job(status, pe, "hang")) {}
    int status;
    std::string pe;
    Command command;
  };
  std::list<Case> cases;
  for (const std::string& over : transports()) {
    cases.emplace_back(over, 0, kComputing);
    cases.emplace_back(over, 7, kCaller);
  }
  for (auto& [status, pe, command] : cases) {
    const Result result = command.finish();
    EXPECT_TRUE(ended(result, status, "*PE " + pe + "* 5 s after shmem_global_exit\n*"));
    EXPECT_EQ(sorted_lines(result.out), sorted_lines(all_output(pe)));
  }
}

}  // namespace
}  // namespace jobs
