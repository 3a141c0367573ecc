// --check names the PE, the call, the cause and the line.
#include "places.h"

namespace jobs {
namespace {

void expect_caught(const std::string& mistake, const std::string& message) {
  const Result result = run("oshrun -n 3 --check program mistake " + mistake);
  EXPECT_TRUE(
      ended(result, 1,
            with_line("pgas: PE 1: " + message + "\n  called at mistakes.c:@\noshrun: PE 1 ended*",
                      result)))
      << mistake;
}

void expect_unlike(const std::string& how, const std::string& first, const std::string& second) {
  EXPECT_TRUE(ended(run("oshrun -n 3 --check program unlike " + how), 1,
                    "pgas: PE 1: *: the PEs make different collective calls\n  PE 0: " + first +
                        "\n  PE 1: " + second + "\n  called at mistakes.c:*"))
      << how;
}

TEST(Check, LetsTheProgramsPassWithoutTheirMistakes) {
  EXPECT_TRUE(printed(run("oshrun -n 3 --check program mistake"), ""));
  EXPECT_TRUE(printed(run("oshrun -n 3 --check program unlike"), ""));
  EXPECT_TRUE(ended(run("oshrun -n 1 --check program second_thread"), 0, ""));
}

TEST(Check, CatchesTransfersThatLeaveTheirObject) {
  expect_caught(
      "overrun",
      "shmem_putmem: dest 0x* with 60 bytes runs 8 bytes past the end of an allocation of 60");
  expect_caught("one_past",
                "shmem_long_p: dest 0x* runs 8 bytes past the end of an allocation of 512");
  expect_caught("overread", "shmem_getmem: source 0x* with 61 bytes runs 1 bytes past the end*");
  expect_caught("strided", "shmem_char_iput: dest 0x* with 61 bytes runs 1 bytes past the end*");
  expect_caught("own_side",
                "shmem_getmem: dest 0x* runs 8 bytes past the end of table, which has 32");
  expect_caught("variable",
                "shmem_long_put: dest 0x* runs 8 bytes past the end of table, which has 32");
  expect_caught("freed", "shmem_char_g: source 0x* is in a block of 200 bytes that has been freed");
}

TEST(Check, CatchesMisalignedAtomics) {
  expect_caught("misaligned",
                "shmem_long_atomic_inc: the target is misaligned: *8 bytes starts 4 past*");
  expect_caught("signal", "shmem_signal_add: sig_addr is misaligned: *");
}

TEST(Check, CatchesDestroyedHandlesAndForeignLocks) {
  expect_caught("team", "shmem_team_sync: team 0x* does not exist; it may have been destroyed");
  expect_caught("context", "shmem_ctx_long_p: context 0x* does not exist*");
  expect_caught("quiet", "shmem_ctx_quiet: context 0x* does not exist*");
  expect_caught("lock", "shmem_clear_lock: this PE does not hold the lock at 0x*");
}

TEST(Check, CatchesASourceThatChangesBeforeItsQuiet) {
  for (const std::string mistake : {"source", "source_freed"}) {
    const Result result = run("oshrun -n 3 --check program mistake " + mistake);
    EXPECT_TRUE(ended(result, 1,
                      with_line("pgas: PE 1: shmem_quiet: the source of shmem_*_nbi at "
                                "mistakes.c:@ was changed or freed*",
                                result)));
  }
}

TEST(Check, CatchesCollectivesThatDiffer) {
  expect_unlike("kind", "shmem_long_sum_reduce at mistakes.c:*",
                "shmem_barrier_all at mistakes.c:*");
  expect_unlike("size", "*with nelems 2, *", "*with nelems 3, *");
  expect_unlike("root", "*PE_root 0, *", "*PE_root 1, *");
  expect_unlike("type", "shmem_long_fcollect *", "shmem_double_fcollect *");
  expect_unlike("object", "*dest at offset *", "*dest at offset *");
  expect_unlike("active_set", "shmem_broadcast64 *nelems 1, *", "shmem_broadcast64 *nelems 2, *");
  expect_unlike("malloc", "shmem_malloc *with size 100, *", "shmem_malloc *with size 101, *");
  expect_unlike("finalize", "shmem_finalize at *", "shmem_barrier_all at *");
}

TEST(Check, CatchesThreadsAboveTheLevel) {
  const Result funneled = run("oshrun -n 1 --check program second_thread funneled");
  EXPECT_TRUE(ended(
      funneled, 1,
      with_line(
          "pgas: PE 0: shmem_long_p: *SHMEM_THREAD_FUNNELED forbids\n  called at mistakes.c:@\n*",
          funneled)));
  EXPECT_TRUE(ended(run("oshrun -n 1 --check program second_thread during_a_wait"), 1,
                    "pgas: PE 0: shmem_long_p: called while another thread is in "
                    "shmem_long_wait_until, which SHMEM_THREAD_SERIALIZED forbids*"));
}

TEST(Check, WarnsOfMessagesThatAreNeverReceived) {
  EXPECT_TRUE(ended(run("oshrun -n 2 --check program unreceived"), 0,
                    "pgas: PE 0: shmem_finalize: warning: 2 messages were never received; the "
                    "first has tag 8 and 16 bytes, and is from PE 1\n"));
  EXPECT_TRUE(printed(run("oshrun -n 2 program unreceived"), ""));
}

TEST(Check, LooksThroughOurHeadersForTheLine) {
  const Result result = run("PGAS_CHECK=Yes inlined");
  EXPECT_TRUE(ended(result, 1, with_line("*past the end*\n  called at inlined.cpp:@\n", result)));
}

TEST(Check, GivesAnAddressWhereThereIsNoDebugInformation) {
  EXPECT_TRUE(
      ended(run("strip -o bare $(which program) && oshrun -n 3 --check ./bare mistake freed"), 1,
            "pgas: PE 1: shmem_char_g: *freed\n  called at bare+0x*"));
}

TEST(Check, MustBeOnForAllPesOrForNone) {
  EXPECT_TRUE(ended(run("oshrun -n 2 sh -c 'PGAS_CHECK=$OSHRUN_PE program hello'"), 1,
                    "pgas: PE ?: shmem_init: PGAS_CHECK, *must be on for all PEs or for none\n*"));
}

TEST(BetweenNodes, CollectivesAreCompared) {
  EXPECT_TRUE(ended(run(kApart + "oshrun -n 3 --check program unlike root"), 1,
                    "pgas: PE 1: shmem_long_broadcast: *PE_root 0, *PE_root 1, *"));
}

}  // namespace
}  // namespace jobs
