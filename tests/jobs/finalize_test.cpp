// PEs that finalize, or exit with 0, before the others do.
#include <list>

#include "command.h"
#include "transports.h"

namespace jobs {
namespace {

constexpr const char* kServed = "PE 1 is done\nserved\n";

// Whether oshrun gets to name a PE that has exited depends on the load of the machine.
Result without_notice(Result result) {
  const size_t end = result.err.find('\n');
  if (matches(result.err.substr(0, end), "oshrun: PE ? has exited *; waiting for *")) {
    result.err.erase(0, end + 1);
  }
  return result;
}

// The jobs mostly wait, so they run side by side.
void expect_failures(const std::string& how, const std::vector<std::string>& waits,
                     const std::string& message) {
  const std::string job = "oshrun -n 3 scenario needed_when_done 1 " + how + " ";
  for (const std::string& over : transports()) {
    std::list<Command> running;
    for (const std::string& wait : waits) running.emplace_back((over + job).append(wait));
    for (const std::string& wait : waits) {
      EXPECT_TRUE(ended(running.front().finish(), 1, message)) << over << job << wait;
      running.pop_front();
    }
  }
}

TEST(Finalize, EndsACollectiveThatNeedsThePeAndNamesIt) {
  expect_failures("call",
                  {"barrier", "broadcast", "reduce", "collect", "alltoall", "team_sync",
                   "active_set", "malloc", "free"},
                  "*: the collective needs PE 1, which has called shmem_finalize\n*");
}

TEST(Finalize, AtExitEndsACollectiveThatNeedsThePeAndNamesIt) {
  expect_failures("exit", {"barrier", "broadcast", "reduce", "team_sync", "malloc"},
                  "*: the collective needs PE 1, which has exited with status 0\n*");
}

TEST(Finalize, EndsAWaitForALockThatThePeHolds) {
  const std::string held = "*shmem_set_lock: the lock is held by PE 1, which has ";
  expect_failures("call", {"lock"}, held + "called shmem_finalize\n*");
  expect_failures("exit", {"lock"}, held + "exited with status 0\n*");
}

TEST(Finalize, EndsAJobInWhichAllOtherPesAreBlocked) {
  const std::string table = "*every PE waits, and nothing is in flight\n*shmem_int_wait_until*";
  expect_failures("call", {"variable"}, table + "PE 1 *shmem_finalize*");
  expect_failures("exit", {"variable"}, table + "PE 1 *exit*");
}

TEST(Finalize, ServesThePesMemoryToThoseThatGoOn) {
  for (const std::string& over : transports()) {
    const std::string job = over + "oshrun -n 3 scenario serves_when_done ";
    std::list<Command> running;
    for (const char* how : {"call others_finalize", "call", "others_finalize", "", "nested"}) {
      running.emplace_back(job + how);
    }
    for (Command& command : running) {
      EXPECT_TRUE(printed(without_notice(command.finish()), kServed)) << over;
    }
  }
}

TEST(Finalize, OshrunNamesAPeThatHasExitedOnceAndWaits) {
  std::list<Command> running;
  for (const std::string& over : transports()) {
    running.emplace_back(over + "oshrun -n 4 scenario serves_when_done read");
  }
  for (Command& job : running) {
    job.await_out("PE 1 is done\n");
    job.await_err("still run\n");
    const Result result = job.finish();
    EXPECT_TRUE(ended(result, 0,
                      "oshrun: PE [13] has exited without calling shmem_finalize; waiting for the "
                      "PEs that still run\n"));
    EXPECT_EQ(result.out, kServed);
  }
}

TEST(Finalize, AnInnerOneIsABarrier) {
  for (const std::string& over : transports()) {
    EXPECT_TRUE(printed(run(over + "oshrun -n 3 scenario inner_finalize"), "21\n21\n21")) << over;
  }
}

TEST(Finalize, AProcessEndsWithTheProgramsLastThread) {
  for (const std::string& over : transports()) {
    const std::string job = over + "oshrun -n 2 scenario main_thread_exits ";
    EXPECT_TRUE(printed(run(job + "call"), "exited\nexited")) << over;
    EXPECT_TRUE(printed(run(job + "call outlived"), "outlived\noutlived\nexited\nexited")) << over;
    EXPECT_TRUE(printed(without_notice(run(job)), "exited\nexited")) << over;
  }
}

TEST(Finalize, AProcessEndsWithAThreadThatHasRunTheJobAfterMain) {
  for (const std::string& over : transports()) {
    EXPECT_TRUE(printed(run(over + "oshrun -n 2 scenario init_after_main_thread"),
                        "outlived\noutlived\nexited\nexited"))
        << over;
  }
}

TEST(Finalize, AProcessWaitsForAThreadThatTheProgramHasStartedDuringInit) {
  EXPECT_TRUE(printed(run("oshrun -n 2 scenario thread_starts_during_init named"), "outlived"));
  // A thread has its program's name at first, and this one is also that of a thread of UCX.
  EXPECT_TRUE(printed(run("ln -s \"$(command -v scenario)\" stats; "
                          "oshrun -n 2 ./stats thread_starts_during_init"),
                      "outlived"));
}

TEST(Finalize, AtExitCountsWhileAnotherThreadRuns) {
  EXPECT_TRUE(
      printed(run("oshrun -n 2 scenario exit_beside_a_worker"), "initialized: 0\ninitialized: 0"));
}

TEST(Finalize, TouchesNoPageOfEachNeighbour) {
  const auto faults_with = [](const std::string& pes) {
    return number_after(run("oshrun -n " + pes + " scenario page_faults_in_finalize").out,
                        "faults ");
  };
  EXPECT_LT(faults_with("60") - faults_with("20"), 20);
}

void expect_to_be_served(const std::string& scenario) {
  for (const std::string& over : transports()) {
    const Result result = run((over + "oshrun -n 2 scenario ").append(scenario));
    EXPECT_TRUE(printed(without_notice(result), "read 41")) << over;
  }
}

TEST(Finalize, AtExitFromASecondThreadServesThePesMemory) {
  expect_to_be_served("read_after_exit second_thread");
}

TEST(Finalize, AtExitServesThePesMemoryWhateverTheProgramHasLoaded) {
  expect_to_be_served("read_after_exit plugin");
}

}  // namespace
}  // namespace jobs
