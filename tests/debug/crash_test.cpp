// Under --check a PE that crashes prints its backtrace, and is still killed by its signal.
#include <csignal>

#include "places.h"

namespace jobs {
namespace {

const std::string kJob = "oshrun -n 2 --check program crash ";
const std::string kKilled = "oshrun: PE 1 was killed by signal *";

void expect_report(const std::string& how, int signal, const std::string& report) {
  const Result result = run(kJob + how);
  const std::string pattern = "*pgas: PE 1: crashed with " + report + kKilled;
  const bool has_line = report.find('@') != std::string::npos;
  EXPECT_TRUE(ended(result, 128 + signal, has_line ? with_line(pattern, result) : pattern)) << how;
}

TEST(Crash, ShowsFunctionsFilesAndLines) {
  for (const std::string how : {"store", "store after_finalize"}) {
    expect_report(
        how, SIGSEGV,
        "SIGSEGV at address 0x0\n  in store at crashes.c:@\n  in go_wrong at crashes.c:*\n"
        "  in crash at crashes.c:*\n  in main at main.c:*\n");
  }
  expect_report("abort", SIGABRT, "SIGABRT\n*  in go_wrong at crashes.c:@\n*");
  expect_report("call", SIGSEGV,
                "SIGSEGV at address 0x0\n  at an unknown place\n  in go_wrong at crashes.c:@\n*");
}

TEST(Crash, IsReportedOnceIfManyThreadsCrash) {
  const Result result = run(kJob + "store threads");
  EXPECT_TRUE(ended(result, 128 + SIGSEGV, "pgas: PE 1: crashed *\n  in store at crashes.c:*"));
  EXPECT_FALSE(matches(result.err, "*crashed*crashed*"));
}

TEST(Crash, OfAnOverflowingStackIsReportedInAnyThread) {
  for (const std::string where : {"", "thread", "early_thread"}) {
    expect_report("overflow " + where, SIGSEGV,
                  "SIGSEGV at address 0x*, as its stack has overflowed\n*"
                  "  in descend at crashes.c:*, * times\n  in go_wrong at crashes.c:*");
  }
}

TEST(Crash, WithinMallocStillHasLines) {
  expect_report("free", SIGABRT, "SIGABRT\n*  in free_twice at crashes.c:@\n*");
}

TEST(Crash, OnADamagedStackShowsWhatIsLeft) {
  expect_report("smash", SIGSEGV, "SIGSEGV at address 0x0\n  in store at crashes.c:@\n*");
}

TEST(Crash, NeverHangs) {
  Command locked(kJob + "store thread locked");
  Command clogged(
      "mkfifo unread; exec 3<>unread; oshrun -n 2 --check sh -c "
      "'exec program crash store clogged 2>&3'");
  EXPECT_TRUE(ended(locked.finish(), 128 + SIGSEGV,
                    "pgas: PE 1: crashed with SIGSEGV at address 0x0\nprogram(*0x*" + kKilled));
  EXPECT_TRUE(ended(clogged.finish(), 128 + SIGSEGV, "*" + kKilled));
}

TEST(Crash, ShowsAddressesOfAStrippedProgram) {
  EXPECT_TRUE(ended(run("strip -o bare $(which program) && oshrun -n 2 --check ./bare crash store"),
                    128 + SIGSEGV, "pgas: PE 1: crashed with *\n  at bare+0x*"));
}

TEST(Crash, LeavesTheProgramsHandlerInPlace) {
  EXPECT_TRUE(ended(run(kJob + "store own_handler"), 7,
                    "the program's handler\noshrun: PE 1 exited with status 7\n"));
}

TEST(Crash, HasNoHandlerWithoutCheck) {
  EXPECT_TRUE(printed(run("oshrun -n 1 program count_handlers"), "0 handlers, 0 stacks\n"));
  EXPECT_TRUE(printed(run("oshrun -n 1 --check program count_handlers"), "6 handlers, 1 stacks\n"));
}

TEST(Asan, KeepsItsOwnHandlerUnderCheck) {
  const Result result = run("oshrun -n 2 --check with_asan crash store thread");
  EXPECT_TRUE(ended(result, 1, with_line("*AddressSanitizer: SEGV*crashes.c:@*", result)));
  EXPECT_FALSE(matches(result.err, "*crashed with*"));
}

}  // namespace
}  // namespace jobs
