// All tests of a program run in one pgas::job, inside main's shmem_init.
#include <gtest/gtest.h>

#include <optional>
#include <pgas/pgas.hpp>

namespace {

class WithJob : public testing::Environment {
  void SetUp() override { job_.emplace(SHMEM_THREAD_SINGLE); }
  void TearDown() override { job_.reset(); }

  std::optional<pgas::job> job_;
};
const auto* const with_job = testing::AddGlobalTestEnvironment(new WithJob);

}  // namespace
