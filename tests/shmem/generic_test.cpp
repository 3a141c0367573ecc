#include "generic_test.h"

#include <gtest/gtest.h>

#include "generic_calls.h"
#include "support/job.h"

void expect_generic(int holds, const char* type, const char* condition) {
  EXPECT_TRUE(holds) << "for " << type << ": " << condition;
}

namespace pgas::test {
namespace {

void run(void (*check)(const GenericSetup*)) {
  const Block first(Memory::kHeap, 4 * sizeof(ComplexDouble));
  const Block second(Memory::kStatic, 4 * sizeof(ComplexDouble));
  const Team reversed(Members::reversed());
  const Context context(reversed.get());
  shmem_team_t pair = SHMEM_TEAM_INVALID;
  shmem_team_t column = SHMEM_TEAM_INVALID;
  ASSERT_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, nullptr, 0, &pair, nullptr, 0, &column), 0);

  const GenericSetup setup = {first.data(), second.data(), context.get(),
                              Members::reversed().rank_of(shmem_my_pe()), pair};
  check(&setup);
  shmem_team_destroy(pair);
  shmem_team_destroy(column);
}

TEST(GenericNames, SelectTheTypedCallInC) { run(check_generic_calls_in_c); }

TEST(GenericNames, SelectTheTypedCallInCxx) { run(check_generic_calls); }

}  // namespace
}  // namespace pgas::test
