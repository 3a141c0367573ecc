// A bad call ends the job with the PE, the call, the value and the cause.
#include "command.h"

namespace jobs {
namespace {

// In `message`, @ stands for the address that the scenario printed.
void expect_refusal(const std::string& mistake, std::string message) {
  const Result result = run("oshrun -n 3 scenario misuse " + mistake);
  if (const size_t at = message.find('@'); at != std::string::npos) {
    message.replace(at, 1, result.out);
  }
  EXPECT_TRUE(
      ended(result, 1,
            "pgas: PE 1: " + message + "\noshrun: PE 1 ended the job because of the error above\n"))
      << mistake;
}

TEST(BadInput, PeOutOfRange) {
  expect_refusal("pe_too_high", "shmem_long_p: PE 3 is out of range: the job has PEs 0 to 2");
  expect_refusal("pe_negative", "shmem_long_atomic_fetch_add: PE -1 is out of range*");
  expect_refusal("pe_outside_team",
                 "shmem_ctx_long_p: PE 2 is out of range: the context's team has PEs 0 to 1");
}

// A null on one PE alone would leave the heaps different.
TEST(BadInput, TheOldestNamesEndTheJobUnlessAllPesErr) {
  EXPECT_TRUE(ended(run("oshrun -n 3 scenario one_misaligns"), 1,
                    "pgas: PE 1: shmemalign: alignment is not a power of two\noshrun: PE 1 *"));
}

TEST(BadInput, AddressThatIsNotSymmetric) {
  expect_refusal("stack", "shmem_long_p: dest @ is not symmetric*");
  expect_refusal("malloc", "shmem_getmem: source @ is not symmetric*");
  expect_refusal("null", "shmem_long_g: source 0x0 is not symmetric*");
  expect_refusal("constant", "shmem_long_p: dest @ is read-only");
}

TEST(BadInput, RangePastTheEnd) {
  expect_refusal("past_heap", "shmem_putmem: dest @ with 1099511627776 bytes runs past the end*");
  expect_refusal("past_globals", "shmem_getmem: source @ with 1073741824 bytes runs past the end*");
}

TEST(BadInput, HeapCalls) {
  expect_refusal("free_global", "shmem_free: ptr @ is not in the symmetric heap");
  expect_refusal("free_inside", "shmem_free: ptr @ is not the start of a live block*");
  expect_refusal("free_twice", "shmem_free: ptr @ *may have been freed already");
  expect_refusal("realloc_freed", "shmem_realloc: ptr @ *may have been freed already");
  expect_refusal("alignment", "shmem_align: alignment 24 is not a power of two");
}

TEST(BadInput, Locks) {
  expect_refusal("clear_free_lock", "shmem_clear_lock: this PE does not hold the lock at @");
  expect_refusal("lock_twice", "shmem_set_lock: this PE already holds or awaits the lock at @*");
  expect_refusal("lock_not_zero", "shmem_set_lock: the lock at @ did not start as 0");
  expect_refusal("lock_names_caller", "shmem_set_lock: the lock at @ did not start as 0");
}

TEST(BadInput, DestroyedContexts) {
  expect_refusal("put_on_destroyed", "shmem_ctx_long_p: context @ does not exist*");
  expect_refusal("team_of_destroyed", "shmem_ctx_get_team: context @ does not exist*");
  expect_refusal("destroy_twice", "shmem_ctx_destroy: context @ does not exist*");
}

TEST(BadInput, NullArraysOfWaits) {
  expect_refusal("indices", "shmem_long_test_some: indices is null");
  expect_refusal("cmp_values", "shmem_long_test_all_vector: cmp_values is null");
}

TEST(BadInput, ConstantsAndStrides) {
  expect_refusal("cmp", "shmem_long_wait_until: cmp 77 is not one of the SHMEM_CMP_ constants");
  expect_refusal("sig_op", "shmem_long_put_signal: sig_op 77 is neither SHMEM_SIGNAL_SET nor*");
  expect_refusal("stride", "shmem_long_iput: dst is 0, but a stride must be at least 1");
}

TEST(BadInput, GroupsAndHandles) {
  expect_refusal("root", "shmem_long_broadcast: PE_root 3 is out of range*PEs 0 to 2");
  expect_refusal("set_too_large",
                 "shmem_barrier: *PE_start 0, logPE_stride 1 and PE_size 3 does not fit a job of*");
  expect_refusal("set_without_caller", "shmem_barrier: *PE_size 2 does not include this PE");
  expect_refusal("team", "shmem_team_sync: the team is SHMEM_TEAM_INVALID");
  expect_refusal("context", "shmem_ctx_long_p: the context is SHMEM_CTX_INVALID");
}

TEST(BadInput, CallsOutsideAJob) {
  for (const std::string call : {"shmem_long_p", "shmem_malloc", "shmem_barrier_all"}) {
    EXPECT_TRUE(ended(run("oshrun -n 2 scenario call_before_init " + call), 1,
                      "pgas: PE 1: " + call + ": called before shmem_init\noshrun: PE 1 *"));
    EXPECT_TRUE(ended(run("oshrun -n 2 scenario call_after_finalize " + call), 1,
                      "pgas: PE 1: " + call + ": called after shmem_finalize\noshrun: PE 1 *"));
  }
}

TEST(BadInput, AGlobalVariableOfAPeThatRunsAnotherProgram) {
  EXPECT_TRUE(ended(
      run("oshrun -n 2 sh -c 'if [ $OSHRUN_PE = 0 ]; then scenario hello; else globals_pie; fi'"),
      1, "pgas: PE ?: *the PEs run different executables: PE ? shares no global variable*"));
}

}  // namespace
}  // namespace jobs
