#include "net/verbs/fabric.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "net/verbs/write_order.hpp"

namespace pgas::verbs {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

using Host = std::vector<Port>;

// In 10.0.`subnet`.0/24.
Port ethernet(const char* name, int gbps, uint8_t subnet) {
  const IpAddress address{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 10, 0, subnet, 1}};
  return {.name = name, .rate = 1000 * gbps, .keeps_order = true, .subnet = {address, 120}};
}

Port infiniband(const char* name, int gbps, uint8_t subnet) {
  Port port = ethernet(name, gbps, subnet);
  port.is_infiniband = true;
  return port;
}

Port with_no_address(const char* name, int gbps) {
  return {.name = name, .fault = "has no IP address", .rate = 1000 * gbps, .is_infiniband = true};
}

struct Outcome {
  std::vector<std::string> objections;
  std::vector<std::string> ports;
  std::vector<bool> keeps_order;
  std::vector<std::string> warnings;
};

// With one PE on each host.
Outcome agree(const std::vector<Host>& hosts, bool may_yield = true) {
  std::vector<FabricChooser> choosers;
  choosers.reserve(hosts.size());
  for (const Host& host : hosts) {
    choosers.emplace_back(
        host, FabricChooser::Config{static_cast<int>(choosers.size()), false, may_yield});
  }
  FabricOffer all = choosers.front().offer();
  for (const FabricChooser& chooser : choosers) all.add(chooser.offer());
  Outcome outcome;
  for (const FabricChooser& chooser : choosers) {
    if (const auto objection = chooser.objection(all)) {
      outcome.objections.push_back(*objection);
      continue;
    }
    const FabricChooser::Choice choice = chooser.choose(all, 0);
    outcome.ports.push_back(choice.port.name);
    outcome.keeps_order.push_back(choice.port.keeps_order);
    outcome.warnings.insert(outcome.warnings.end(), choice.warnings.begin(), choice.warnings.end());
  }
  return outcome;
}

// How many of 16 PEs take each port, if their ranks are `stride` apart.
std::map<std::string, int> spread(const Host& host, int stride = 1, bool is_list = false) {
  const FabricChooser chooser(host, {0, is_list, false});
  std::map<std::string, int> users;
  for (int pe = 0; pe < 16; ++pe) ++users[chooser.choose(chooser.offer(), pe * stride).port.name];
  return users;
}

using Users = std::map<std::string, int>;

TEST(Fabric, IsTheFastestWhateverItsSubnetOrLinkLayer) {
  const Host host{ethernet("management", 25, 1), infiniband("old", 56, 2),
                  ethernet("fast", 200, 3)};
  const Outcome outcome = agree({host, host});
  EXPECT_THAT(outcome.ports, ElementsAre("fast", "fast"));
  EXPECT_THAT(outcome.warnings, IsEmpty());
}

TEST(Fabric, IsInfiniBandAmongEquals) {
  EXPECT_THAT(agree({{ethernet("roce", 100, 1), infiniband("ib", 100, 2)}}).ports,
              ElementsAre("ib"));
}

TEST(Fabric, IsOneThatAllHostsHaveAndTheOddHostSaysSo) {
  const Host whole{ethernet("slow", 25, 1), infiniband("fast", 200, 2)};
  const Outcome outcome = agree({whole, {whole.front()}, whole});
  EXPECT_THAT(outcome.ports, ElementsAre("slow", "slow", "slow"));
  EXPECT_THAT(outcome.warnings, ElementsAre(HasSubstr("no usable port on the faster one")));
}

TEST(Fabric, IsACommonSubnetBeforeEachHostsLowest) {
  const Port shared = ethernet("shared", 100, 9);
  EXPECT_THAT(agree({{ethernet("own", 100, 1), shared}, {shared}}).ports,
              ElementsAre("shared", "shared"));
}

TEST(Fabric, MayBeRoutedEthernetWithASubnetForEachRack) {
  const Port management = ethernet("management", 25, 1);
  EXPECT_THAT(
      agree({{management, ethernet("a", 100, 2)}, {management, ethernet("b", 100, 3)}}).ports,
      ElementsAre("a", "b"));
}

TEST(Fabric, IsFoundAmongMoreSubnetsThanAnOfferHolds) {
  Host host;
  for (uint8_t subnet = 1; subnet < 40; ++subnet) host.push_back(ethernet("vlan", 25, subnet));
  host.push_back(ethernet("fast", 100, 40));
  EXPECT_THAT(agree({host, host}).ports, ElementsAre("fast", "fast"));
}

TEST(Fabric, KeepsOrderOnlyIfEveryHostDoes) {
  Port newer = ethernet("a", 100, 1);
  newer.keeps_order = false;
  const Port older = ethernet("a", 100, 1);
  EXPECT_THAT(agree({{older}, {newer}}).keeps_order, ElementsAre(false, false));
  EXPECT_THAT(agree({{older}, {older}}).keeps_order, ElementsAre(true, true));
}

TEST(Verbs, ObjectsOnEveryPeIfTheHostsShareNoLinkLayer) {
  EXPECT_THAT(agree({{ethernet("a", 100, 1)}, {infiniband("b", 100, 1)}}, false).objections,
              AllOf(SizeIs(2), Each(HasSubstr("no RDMA fabric in common"))));
}

TEST(Verbs, YieldsToAFasterPortWithNoAddressOrElseWarnsOnce) {
  const Host host{ethernet("management", 25, 1), with_no_address("fast", 200)};
  const auto names_it = HasSubstr("fast (InfiniBand, 200 Gb/s) has no IP address");
  EXPECT_THAT(agree({host, host}).objections, ElementsAre(names_it, names_it));
  const Outcome forced = agree({host, host}, false);
  EXPECT_THAT(forced.ports, ElementsAre("management", "management"));
  EXPECT_THAT(forced.warnings, ElementsAre(names_it));
}

TEST(Verbs, DoesNotYieldToAPortThatOnlySomeHostsHave) {
  const Port common = ethernet("common", 100, 1);
  EXPECT_THAT(agree({{common, with_no_address("extra", 200)}, {common}}).ports, SizeIs(2));
}

TEST(Verbs, YieldsIfIpoibHasNoCommonSubnet) {
  EXPECT_THAT(agree({{infiniband("a", 100, 1)}, {infiniband("a", 100, 2)}}).objections, SizeIs(2));
}

TEST(Verbs, YieldsIfPortsInOneSubnetAnswerForEachOtherOrElseUsesOne) {
  Host host{ethernet("a", 100, 1), ethernet("b", 100, 1)};
  host.back().answers_any_arp = true;
  EXPECT_THAT(agree({host, host}).objections, AllOf(SizeIs(2), Each(HasSubstr("arp_ignore"))));
  EXPECT_THAT(agree({host, host}, false).warnings, ElementsAre(HasSubstr("arp_ignore")));
  EXPECT_EQ(spread(host), (Users{{"a", 16}}));
}

TEST(Pes, UseOnePortIfTheirHostsPortsCannotReachEachOther) {
  Host host{ethernet("a", 100, 1), ethernet("b", 100, 1)};
  host.back().accepts_local = false;
  EXPECT_THAT(agree({host, host}).warnings, ElementsAre(HasSubstr("accept_local")));
  EXPECT_EQ(spread(host), (Users{{"a", 16}}));
}

TEST(Pes, SpreadEvenlyEvenIfTheirRanksAlternateBetweenSockets) {
  const Host host{ethernet("a", 100, 1), ethernet("b", 100, 1), ethernet("slow", 25, 1)};
  for (const int stride : {1, 2, 4, 8})
    EXPECT_EQ(spread(host, stride), (Users{{"a", 8}, {"b", 8}}));
}

TEST(Pes, TakeTheNearPortsIfThereAreAny) {
  Host host{ethernet("a", 100, 1), ethernet("b", 100, 1)};
  host.front().is_near = false;
  EXPECT_EQ(spread(host), (Users{{"b", 16}}));
  host.back().is_near = false;
  EXPECT_EQ(spread(host), (Users{{"a", 8}, {"b", 8}}));
}

TEST(Pes, SpreadOverSubnetsOnlyIfThePortsAreListed) {
  const Host rails{ethernet("a", 100, 1), ethernet("b", 100, 2)};
  EXPECT_EQ(spread(rails), (Users{{"a", 16}}));
  EXPECT_EQ(spread(rails, 1, true), (Users{{"a", 8}, {"b", 8}}));
}

TEST(WriteOrder, IsTrustedOnlyForAListedModelOrBySetting) {
  constexpr Model kConnectX4{kMellanox, 0x1013};
  constexpr Model kConnectX5{kMellanox, 0x1017};
  Settings settings;
  EXPECT_TRUE(keeps_order(kConnectX4, settings));
  EXPECT_FALSE(keeps_order(kConnectX5, settings));
  EXPECT_FALSE(keeps_order({0x14e4, kConnectX4.part}, settings));
  settings.verbs_ordered_writes = AutoSwitch::kNo;
  EXPECT_FALSE(keeps_order(kConnectX4, settings));
  settings.verbs_ordered_writes = AutoSwitch::kYes;
  EXPECT_TRUE(keeps_order(kConnectX5, settings));
  settings.verbs_relaxed_ordering = AutoSwitch::kYes;
  EXPECT_FALSE(keeps_order(kConnectX4, settings));
}

}  // namespace
}  // namespace pgas::verbs
