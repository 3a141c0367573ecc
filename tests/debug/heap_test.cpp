// Blocks that are overrun or used after their free, under --check and under memory checkers.
#include "places.h"

namespace jobs {
namespace {

const std::string kMemcheck = "valgrind -q --leak-check=full --error-exitcode=9 ";

void expect_poisoned(const std::string& job) {
  const Result result = run(job);
  EXPECT_TRUE(ended(result, 1,
                    with_line("*AddressSanitizer: use-after-poison*WRITE of size 1*heaps.c:@*"
                              "oshrun: PE 1 exited*",
                              result)))
      << job;
}

// Only PE 1 runs under the tool, which is the program or a wrapper for it.
std::string on_pe_1(const std::string& tool, const std::string& scenario) {
  return "oshrun -n 1 program " + scenario + " : -n 1 " + tool + " " + scenario;
}

TEST(Check, CatchesAStalePointerAfterLaterAllocations) {
  for (const std::string settings : {"", "SHMEM_SYMMETRIC_SIZE=4K "}) {
    const Result result = run(settings + "oshrun -n 2 --check program stale malloc 200 reused put");
    EXPECT_TRUE(ended(result, 1,
                      with_line("pgas: PE 1: shmem_char_p: dest 0x* is in a block of 200 bytes "
                                "that has been freed\n  called at heaps.c:@\n*",
                                result)));
  }
}

TEST(Check, GrantsTheSameAllocationsAsARunWithout) {
  const std::string job = "SHMEM_SYMMETRIC_SIZE=32M oshrun -n 2 ";
  const Result plain = run(job + "program crowd");
  EXPECT_TRUE(matches(plain.out, "*+-+*"));
  const Result checked = run(job + "--check program crowd");
  EXPECT_TRUE(ended(checked, 0, ""));
  EXPECT_EQ(checked.out, plain.out);
}

TEST(Asan, ReportsTheFirstBytePastABlock) {
  for (const std::string way : {"malloc", "calloc", "align", "grown", "shrunk", "local"}) {
    const std::string job = "oshrun -n 2 with_asan overrun " + way;
    for (const char* bytes : {" 61", " 256", " 0x1000000"}) expect_poisoned(job + bytes);
  }
  expect_poisoned("SHMEM_SYMMETRIC_SIZE=512 oshrun -n 2 with_asan overrun malloc 256");
}

TEST(Asan, ReportsAUseAfterFree) {
  for (const std::string how : {"malloc 64", "malloc 0x1000000", "malloc 64 reused",
                                "malloc 64 moved", "malloc 0x1000000 moved", "local 64"}) {
    expect_poisoned("oshrun -n 2 with_asan stale " + how);
  }
}

TEST(Asan, LeavesARightProgramAlone) {
  EXPECT_TRUE(printed(run("oshrun -n 3 with_asan churn"), ""));
  EXPECT_TRUE(printed(run("oshrun -n 3 --check with_asan churn global_exit"), ""));
  EXPECT_TRUE(ended(run("SHMEM_SYMMETRIC_SIZE=32M oshrun -n 2 with_asan crowd"), 0, ""));
}

TEST(Asan, MayBeOnOnePeAlone) {
  EXPECT_TRUE(printed(run(on_pe_1("with_asan", "churn")), ""));
  expect_poisoned(on_pe_1("with_asan", "overrun malloc 64"));
}

TEST(AsanBetweenNodes, TakesPutsThatTheLibraryCopies) {
  EXPECT_TRUE(printed(run(kApart + on_pe_1("with_asan", "churn")), ""));
}

TEST(Memcheck, SeesBlocksAndWhereTheyWereMade) {
  const auto expect_report = [](const std::string& scenario, const std::string& block) {
    const Result result = run(on_pe_1(kMemcheck + "program", scenario));
    EXPECT_TRUE(
        ended(result, 9, with_line("*Invalid write of size 1*(heaps.c:@)*" + block + "*", result)))
        << scenario;
  };
  expect_report("overrun malloc 64", "0 bytes after a block of size 64 alloc'd*shmem_malloc");
  expect_report("overrun shrunk 61", "0 bytes after a *block of size 61 alloc'd");
  expect_report("overrun local 64", "0 bytes after a block of size 64 alloc'd");
  expect_report("stale calloc 64 reused", "inside a block of size 64 free'd*shmem_free");
}

TEST(Memcheck, LeavesARightProgramAlone) {
  EXPECT_TRUE(printed(run(on_pe_1(kMemcheck + "program", "churn")), ""));
  EXPECT_TRUE(printed(run(on_pe_1(kMemcheck + "program", "read_at_exit")), ""));
  // A global exit leaves the library's threads running, which memcheck calls possible leaks.
  EXPECT_TRUE(printed(
      run(on_pe_1(kMemcheck + "--show-leak-kinds=definite program", "churn global_exit")), ""));
}

}  // namespace
}  // namespace jobs
