#include <gtest/gtest.h>
#include <shmemx.h>

#include "support/job.h"

namespace pgas::test {
namespace {

TEST(NetworkProperty, ExistsOnlyInAJobOfSeveralNodes) {
  const bool has_network = shmem_team_n_pes(SHMEM_TEAM_SHARED) < shmem_n_pes();
  for (const char* name :
       {"transport", "reason", "rdma", "ordered_writes", "atomics", "max_connections"}) {
    const char* value = shmemx_network_property(name);
    EXPECT_EQ(value != nullptr && *value != '\0', has_network) << name;
  }
  EXPECT_EQ(shmemx_network_property("colour"), nullptr);
}

}  // namespace
}  // namespace pgas::test
