/* What the C and the C++ halves of the test of generic names share. */
#ifndef PGAS_TESTS_SHMEM_GENERIC_TEST_H
#define PGAS_TESTS_SHMEM_GENERIC_TEST_H

#include <shmem.h>

#ifdef __cplusplus
extern "C" {
#endif

struct GenericSetup {
  void* first; /* Two symmetric areas, each with room for four of any type. */
  void* second;
  shmem_ctx_t ctx; /* Of a reversed team, in which this PE is `rank`. */
  int rank;
  shmem_team_t pair; /* This PE and at most one other. */
};

void expect_generic(int holds, const char* type, const char* condition);
void check_generic_calls_in_c(const struct GenericSetup* setup);

#ifdef __cplusplus
}
#endif

#endif
