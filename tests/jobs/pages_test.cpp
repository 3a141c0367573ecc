// Heap pages that go back to the system, or are never touched. The scenarios do the measuring.
#include "command.h"
#include "transports.h"

namespace jobs {
namespace {

void expect_success(const std::string& scenario) {
  for (const std::string& over : transports()) {
    EXPECT_TRUE(printed(run((over + "oshrun -n 2 scenario ").append(scenario)), "")) << over;
  }
}

TEST(Pages, OfAFreedSymmetricBlockGoBack) { expect_success("freed_pages symmetric"); }

TEST(Pages, OfAFreedLocalBlockGoBack) { expect_success("freed_pages local"); }

TEST(Pages, ThatReallocCutsOffGoBack) { expect_success("shrunk_block"); }

TEST(Pages, ThatAreFreshOrWentBackAreNotTouchedByCalloc) {
  expect_success("calloc_of_absent_pages");
}

TEST(Pages, ThatWereUsedAreZeroedByCalloc) { expect_success("calloc_of_used_pages"); }

}  // namespace
}  // namespace jobs
