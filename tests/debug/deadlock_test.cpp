// The table of who waits for whom, from --check and from --timeout.
#include <thread>

#include "announced.h"
#include "places.h"

namespace jobs {
namespace {

const std::string kDeadlock = "pgas: PE 0: deadlock: every PE waits, and nothing is in flight\n";
const std::string kFlagTable =
    "  PEs 0, 2-5  wait in shmem_barrier_all at deadlocks.c:*, for PE 1\n"
    "  PE 1        waits in shmem_long_wait_until at deadlocks.c:@, for a variable to change\n";

void expect_flag_deadlock(const std::string& settings) {
  const Result result = run(settings + "oshrun -n 6 --check program one_waits_for_a_flag");
  EXPECT_TRUE(ended(result, 1, with_line(kDeadlock + kFlagTable + "oshrun: PE 0 ended*", result)));
}

TEST(Deadlock, GroupsLikePes) { expect_flag_deadlock(""); }
TEST(BetweenNodes, DeadlockIsFound) { expect_flag_deadlock(kApart); }

TEST(Deadlock, NamesWhoIsAheadAtALock) {
  EXPECT_TRUE(
      ended(run("oshrun -n 2 --check program locks_in_two_orders"), 1,
            kDeadlock + "  PEs 0, 1  wait in shmem_set_lock at *, for a lock, behind PEs 0, 1\n*"));
}

TEST(Deadlock, NamesTheSendersOfMessages) {
  EXPECT_TRUE(
      ended(run("oshrun -n 3 --check program all_receive_first"), 1,
            kDeadlock + "  PEs 0-2  wait in pgas_recv at *, for a message from PEs 0-2\n*"));
}

TEST(Deadlock, IsFoundAmongThreads) {
  EXPECT_TRUE(ended(run("oshrun -n 2 --check program threads_wait"), 1,
                    kDeadlock + "  PEs 0, 1  wait in shmem_long_wait_until at *"));
}

TEST(Deadlock, IsNotAPeThatIsOnlySlow) {
  const std::string start = "oshrun -n 2 --check program ";
  std::array jobs{
      Command(start + "slow computing"),
      Command(start + "slow handler"),
      Command(start + "slow handler in_the_background"),
      Command(start + "slow timed_wait"),
      Command(start + "helper_starts_during_init"),
      Command("cp $(which program) pgas-x; oshrun -n 2 --check ./pgas-x threads_wait helped")};
  for (Command& job : jobs) EXPECT_TRUE(printed(job.finish(), ""));
}

TEST(BetweenNodes, SlowGetIsNoDeadlock) {
  EXPECT_TRUE(printed(run(kApart + "oshrun -n 3 --check program slow_get"), ""));
}

TEST(Deadlock, IsNotAPeThatIsStoppedInAWait) {
  using namespace std::chrono_literals;
  Command job("oshrun -n 2 --check program released_by_input");
  const pid_t waiter = Announced(job).pe(1);
  std::this_thread::sleep_for(600ms);  // Until it shows that it is stuck.
  kill(waiter, SIGSTOP);
  job.await_state(waiter, 'T');
  job.end_input();
  std::this_thread::sleep_for(2500ms);
  kill(waiter, SIGCONT);
  EXPECT_TRUE(ended(job.finish(), 0, "*ready\n"));
}

TEST(Timeout, PrintsTheTableWithoutCheck) {
  const Result result = run("oshrun -n 6 --timeout 2 program one_waits_for_a_flag");
  EXPECT_TRUE(
      ended(result, 124,
            with_line("oshrun: the job timed out after 2 s (--timeout)\n" + kFlagTable, result)));
}

TEST(Timeout, ShowsWhoComputes) {
  EXPECT_TRUE(ended(run("oshrun -n 3 --check --timeout 2.5 program slow for_ever"), 124,
                    "*(--timeout)\n  PEs 0, 2  wait in shmem_long_wait_until *\n  PE 1      is "
                    "computing or polling\n"));
}

TEST(Timeout, ShowsWhoHasYetToStart) {
  EXPECT_TRUE(ended(
      run("oshrun -n 2 --timeout 2 sh -c '[ $OSHRUN_PE = 0 ] || sleep 100; program hello'"), 124,
      "*(--timeout)\n  PE 0  is waiting in shmem_init or shmem_finalize\n  PE 1  is yet to call "
      "shmem_init\n"));
}

}  // namespace
}  // namespace jobs
