// What it takes to look up a value through the launcher.
#include "cluster.h"

namespace jobs {
namespace {

using Lookups = Cluster;
using Pmix = Cluster;
using Hydra = Cluster;

constexpr const char* kTwoEach = "node1:2,node2:2";

long threads_of_pe_0(const std::string& hosts) {
  const Result result = run(through_launcher(hosts) + "lookups count_threads");
  EXPECT_TRUE(ended(result, 0, "*"));
  return number_after(result.out, "threads ");
}

TEST_F(Lookups, StartNoThreads) {
  const long few = threads_of_pe_0(kTwoEach);
  EXPECT_GT(few, 0);
  EXPECT_EQ(threads_of_pe_0("node1:4,node2:3,node3:3"), few);
}

TEST_F(Pmix, ALookupThatIsNeverAnsweredEndsTheJob) {
  EXPECT_TRUE(ended(run(through_oshrun(kTwoEach) + "lookups deaf_launcher"), 1,
                    "*PE 1: the network: cannot get * of PE 3 from the launcher in 60 s; check*"));
}

// With PALS_RANKID, the library's fence blocks as Cray's does.
std::string through_crays_library(const std::string& hosts) {
  return "export PALS_RANKID=0 PGAS_PMI_LIBRARY=" SITE_LIBRARIES "/libpmi2.so.0; " +
         through_launcher(hosts);
}

TEST_F(Hydra, ALookupThatASitesLibraryNeverAnswersEndsTheJob) {
  const Result result = run(through_crays_library(kTwoEach) + "lookups deaf_launcher");
  EXPECT_NE(result.status, 0);
  EXPECT_TRUE(matches(result.err, "*PE 1: the launcher's PMI2_KVS_Get has not returned in 60 s*"));
}

// The last barrier of finalize is the first use of some peers. Their addresses cannot be looked up
// once the PE is in the library's fence.
TEST_F(Hydra, NoLookupIsNeededOnceASitesLibraryIsInTheLastFence) {
  EXPECT_TRUE(succeeded(run(through_crays_library("node1:4,node2:4,node3:3") +
                            "env PGAS_PES_PER_NODE=1 lookups nothing"),
                        ""));
}

}  // namespace
}  // namespace jobs
