// What oshcheck makes of given results, for clusters of any size.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "oshcheck/host_list.hpp"
#include "oshcheck/report.hpp"

namespace pgas::oshcheck {
namespace {

constexpr double kSlowFactor = 1.5;
constexpr Speed kUsual{2e-6, 24e9};
constexpr Speed kHalfRate{2e-6, 12e9};

Report report_on(int hosts) {
  std::vector<Report::Node> nodes;
  nodes.reserve(static_cast<size_t>(hosts));
  for (int host = 0; host < hosts; ++host)
    nodes.push_back({fmt::format("n{:04}", host), 128 * host, 128});
  return Report(nodes);
}

// What is named as slow, if the links that start at `odd_links` have the speed `odd`.
std::string slow_among(int hosts, const std::vector<size_t>& odd_links, Speed odd = kHalfRate) {
  std::vector speeds(static_cast<size_t>(hosts), kUsual);
  for (const size_t link : odd_links) speeds[link] = odd;
  Report report = report_on(hosts);
  report.judge_speed(speeds, kSlowFactor);
  if (!report.has_problems()) return "";
  const std::string text = report.conclusion();
  const size_t start = text.find("Slow: ") + 6;
  return text.substr(start, text.find(". There") - start);
}

TEST(Slowness, IsANodesIfBothItsLinksAreSlow) {
  EXPECT_EQ(slow_among(1000, {16, 17}), "n0017");
  EXPECT_EQ(slow_among(1000, {999, 0}), "n0000");
  EXPECT_EQ(slow_among(1000, {4, 5, 6, 7, 499, 500}), "n[0005-0007,0500]");
}

TEST(Slowness, IsALinksIfThatAloneIsSlow) {
  EXPECT_EQ(slow_among(1000, {999}), "the link from n0999 to n0000");
  EXPECT_EQ(slow_among(2, {1}), "the link from n0001 to n0000");
  EXPECT_EQ(slow_among(1000, {3, 8, 9}), "n0009; the link from n0003 to n0004");
}

TEST(Slowness, IsFoundWhereItAffectsMostLinks) { EXPECT_EQ(slow_among(3, {0, 1}), "n0001"); }

TEST(Slowness, IsNotThatOfAFewMoreSwitchesOrOfTheRestBesideOneFastLink) {
  EXPECT_EQ(slow_among(1000, {31, 63}, {5.9e-6, 16.1e9}), "");
  EXPECT_EQ(slow_among(1000, {31}, {6.1e-6, 24e9}), "the link from n0031 to n0032");
  EXPECT_EQ(slow_among(1000, {31}, {0.2e-6, 96e9}), "");
  EXPECT_EQ(slow_among(1, {0}), "");
}

TEST(Nodes, ThatAreAlikeAreDescribedOnce) {
  std::vector<Fact> facts{{"kernel", "Boot.", {1000, "6.1"}},
                          {"open files", "Raise.", {1000, "4096"}}};
  facts[1].values[0] = facts[1].values[77] = "1024";
  Report report = report_on(1000);
  EXPECT_EQ(report.describe_nodes(facts, {}),
            "n[0001-0076,0078-0999] (998 nodes of 128 PEs):\n"
            "  kernel                 6.1\n"
            "  open files             4096\n"
            "n[0000,0077] (2 nodes of 128 PEs) is like the first group, but for:\n"
            "  open files             1024\n");
  EXPECT_EQ(report.conclusion(),
            "1 problem found:\n"
            "- Nodes differ in \"open files\". It is 4096 on 998 nodes, but 1024 on n[0000,0077].\n"
            "  Remedy: Raise.\n");
}

TEST(Nodes, ThatAllDifferAndAllFailStillFitAScreen) {
  Fact fact{"kernel", "Boot."};
  std::vector<Speed> speeds;
  for (int node = 0; node < 1000; ++node) {
    fact.values.push_back(std::to_string(node));
    speeds.push_back(node % 2 == 0 ? kUsual : kHalfRate);
  }
  Report report = report_on(1000);
  std::string text = report.describe_nodes({&fact, 1}, {});
  text +=
      report.judge_check("atomics", std::vector<Tally>(1000, {.tried = 2, .wrong = 1}), {"", ""});
  text += report.judge_speed(speeds, kSlowFactor);
  text += report.conclusion();
  EXPECT_NE(text.find("FAILED in 1000 of 2000 trials"), std::string::npos);
  EXPECT_NE(text.find("and 994 more"), std::string::npos);
  EXPECT_LE(std::ranges::count(text, '\n'), 24) << text;
  EXPECT_LE(text.size(), 2000U) << text;
}

std::string list_of(const std::vector<std::string>& names) { return host_list(names); }

TEST(HostList, JoinsRunsOfNumbers) {
  EXPECT_EQ(list_of({"a9", "a10", "a11", "a13"}), "a[9-11,13]");
  EXPECT_EQ(list_of({"a09", "a10", "b11"}), "a[09-10],b11");
  EXPECT_EQ(list_of({"r1n1.pod7", "r1n2.pod7", "r2n3.pod7"}), "r1n[1-2].pod7,r2n3.pod7");
  EXPECT_EQ(list_of({"login", "login", "7", "8", ""}), "login,login,[7-8],");
  EXPECT_EQ(list_of({"a99999999998", "a99999999999"}), "a99999999998,a99999999999");
}

TEST(HostList, CountsWhatALineCannotHold) {
  std::vector<std::string> names;
  for (int host = 0; host < 100; host += 2) names.push_back(fmt::format("a{}", host));
  EXPECT_EQ(list_of(names), "a[0,2,4,6,8,10,12,14,16,18,20,22] and 38 more");
}

}  // namespace
}  // namespace pgas::oshcheck
