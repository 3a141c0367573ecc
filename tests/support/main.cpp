// Runs the same tests in the same order on every PE, with a barrier after each.
//
// The job runs at SHMEM_THREAD_MULTIPLE, or at SHMEM_THREAD_SINGLE if TEST_SINGLE_THREADED is set.
#include <gtest/gtest.h>
#include <shmem.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

class JobListener : public testing::EmptyTestEventListener {
 public:
  explicit JobListener(int pe) : pe_(pe) {}

  void OnTestStart(const testing::TestInfo& test) override { test_ = &test; }

  // The first failure ends this PE, and so the job: if it went on, it might leave out a call that
  // the others wait for. It does not trust the library under test to deliver the status.
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::fprintf(stderr, "[  FAILED  ] PE %d: %s.%s\n%s:%d: %s\n", pe_,
                 test_ != nullptr ? test_->test_suite_name() : "",
                 test_ != nullptr ? test_->name() : "",
                 result.file_name() != nullptr ? result.file_name() : "unknown file",
                 result.line_number(), result.message());
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    shmem_barrier_all();
    test_ = nullptr;
  }

 private:
  int pe_;
  const testing::TestInfo* test_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const int level =
      std::getenv("TEST_SINGLE_THREADED") != nullptr ? SHMEM_THREAD_SINGLE : SHMEM_THREAD_MULTIPLE;
  int provided = -1;
  if (shmem_init_thread(level, &provided) != 0 || provided != level) {
    std::fprintf(stderr, "asked for thread level %d, and got %d\n", level, provided);
    return EXIT_FAILURE;
  }
  // Most tests would also pass as that many separate jobs of one PE.
  const char* launched = std::getenv("TEST_JOB_PES");
  if (launched != nullptr && launched != std::to_string(shmem_n_pes())) {
    std::fprintf(stderr, "%s PEs were launched, but the job has %d\n", launched, shmem_n_pes());
    return EXIT_FAILURE;
  }

  // End events go to the last listener first, so PE 0 prints OK only once every PE has passed.
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (shmem_my_pe() != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new JobListener(shmem_my_pe()));

  const int status = RUN_ALL_TESTS();
  shmem_finalize();
  if (testing::UnitTest::GetInstance()->test_to_run_count() == 0) {
    std::fputs("the filter matches no test\n", stderr);
    return EXIT_FAILURE;
  }
  return status;
}
