// The CPUs that oshrun's flags give to each PE, on hosts larger than this one.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "oshrun/cli/options.hpp"
#include "oshrun/local/binding.hpp"

namespace pgas::oshrun {
namespace {

// Each core has two hardware threads, which are neighbours: 0 and 1 are the first core.
constexpr const char* kTwoSockets = "package:2 numa:2 core:2 pu:2";

// Each PE's first and last CPU, such as "0-3 4-7".
std::string bindings(const std::string& flags, int pes, const char* host = kTwoSockets) {
  std::istringstream line(flags + " program");
  std::vector<std::string> words{std::istream_iterator<std::string>(line), {}};
  std::vector<char*> pointers(words.size());
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  std::vector<std::string> ranges;
  for (const cpu_set_t& set :
       cpus_of_pes(Options::parse(pointers).placement, pes, Topology(host))) {
    int first = 0;
    while (first < CPU_SETSIZE - 1 && !CPU_ISSET(first, &set)) ++first;
    ranges.push_back(fmt::format("{}-{}", first, first + CPU_COUNT(&set) - 1));
  }
  return fmt::to_string(fmt::join(ranges, " "));
}

TEST(Binding, ByDefaultEachPeHasAnEqualShare) {
  EXPECT_EQ(bindings("", 2), "0-7 8-15");
  EXPECT_EQ(bindings("", 3), "0-3 4-9 10-15");
  EXPECT_EQ(bindings("", 4, "core:2 pu:2"), "0-0 1-1 2-2 3-3");
  EXPECT_EQ(bindings("", 3, "core:2 pu:1"), "0-1 0-1 0-1");
  EXPECT_EQ(bindings("--bind-to none", 2), "");
}

TEST(Binding, ALevelAloneSpreadsThePes) {
  EXPECT_EQ(bindings("--bind-to core", 2), "0-1 8-9");
  EXPECT_EQ(bindings("--bind-to hwthread", 2), "0-0 8-8");
  EXPECT_EQ(bindings("--bind-to hwthread", 4, "core:2 pu:2"), "0-0 1-1 2-2 3-3");
  EXPECT_EQ(bindings("--bind-to NUMA", 4), "0-3 4-7 8-11 12-15");
  EXPECT_EQ(bindings("--bind-to socket", 4), "0-7 0-7 8-15 8-15");
  EXPECT_EQ(bindings("-bind-to package:if-supported", 1), "0-7");
  EXPECT_EQ(bindings("--bind-to l3cache", 2), "0-15 0-15");  // The host has none.
}

TEST(Binding, MapByDealsThePesToThePartsOfTheHost) {
  EXPECT_EQ(bindings("--map-by core", 3), "0-1 2-3 4-5");
  EXPECT_EQ(bindings("--map-by hwthread", 3), "0-0 1-1 2-2");
  EXPECT_EQ(bindings("--map-by core --bind-to socket", 2), "0-7 0-7");
  EXPECT_EQ(bindings("--map-by socket", 4), "0-3 8-11 4-7 12-15");
  EXPECT_EQ(bindings("--map-by socket --bind-to core", 4), "0-1 8-9 2-3 10-11");
  EXPECT_EQ(bindings("--map-by socket --rank-by core --bind-to core", 4), "0-1 2-3 8-9 10-11");
  EXPECT_EQ(bindings("--map-by ppr:2:socket --bind-to core", 4), "0-1 2-3 8-9 10-11");
  EXPECT_EQ(bindings("--map-by ppr:2:core", 4), "0-1 0-1 2-3 2-3");
  EXPECT_EQ(bindings("--map-by numa", 2), "0-3 4-7");
  EXPECT_EQ(bindings("--mca hwloc_base_binding_policy socket", 2), "0-7 8-15");
}

TEST(Binding, AHybridProgramGetsItsCores) {
  for (const char* flags : {"--map-by slot:PE=3", "--map-by node:pe=3 --bind-to core",
                            "--cpus-per-task 3", "-bind-to core:3", "--map-by :PE=3"}) {
    EXPECT_EQ(bindings(flags, 2), "0-5 6-11") << flags;
  }
  EXPECT_EQ(bindings("--map-by socket:PE=2", 4), "0-3 8-11 4-7 12-15");
  EXPECT_EQ(bindings("--map-by ppr:1:socket:PE=3", 2), "0-5 8-13");
  EXPECT_EQ(bindings("--map-by slot:PE=3,HWTCPUS", 2), "0-2 3-5");
}

TEST(Binding, CoresAreGivenTwiceOnlyOnRequest) {
  EXPECT_THROW(bindings("--map-by slot:PE=4", 3), std::runtime_error);
  EXPECT_THROW(bindings("--map-by socket:PE=5", 1), std::runtime_error);
  EXPECT_EQ(bindings("--map-by slot:PE=4 --oversubscribe", 3), "0-7 8-15 0-7");
}

// Three tasks of three CPUs each get five whole cores from Slurm.
TEST(Binding, NoShareIsSmallerThanSlurmsCpusPerTask) {
  setenv("SLURM_CPUS_PER_TASK", "3", 1);
  EXPECT_EQ(bindings("", 3, "core:5 pu:2"), "0-2 3-5 6-9");
  EXPECT_EQ(bindings("", 2, "core:2 pu:2"), "0-3 0-3");
  unsetenv("SLURM_CPUS_PER_TASK");
}

}  // namespace
}  // namespace pgas::oshrun
