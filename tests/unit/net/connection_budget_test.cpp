#include "net/connection_budget.hpp"

#include <gtest/gtest.h>

namespace pgas::test {
namespace {

using net::ConnectionBudget;
using Claim = ConnectionBudget::Claim;

size_t granted_to_all(ConnectionBudget& budget, int own, int n_pes, Claim claim) {
  size_t granted = 0;
  for (int pe = 0; pe < n_pes; ++pe) granted += pe != own && budget.try_take(pe, claim) ? 1 : 0;
  return granted;
}

// The limits are those of Omni-Path, Broadcom and ConnectX adapters.
TEST(ConnectionBudget, KeepsEveryNodeWithinItsAdapterWhateverIsClaimed) {
  constexpr int kPes = 100 * 128;
  for (const Placement& placement :
       {Placement::repeating({0, 1, 128}, kPes), Placement::repeating({0, 100, 128}, kPes),
        Placement::repeating({0, 1, 128}, kPes - 125)}) {
    for (const size_t adapter : {32'768, 65'536, 262'144}) {
      for (const int member : {0, placement.n_pes() - 1}) {
        const PeSet node = placement.neighbours_of(member);
        const size_t limit = ConnectionBudget::share_of(adapter, static_cast<size_t>(node.size));
        size_t queue_pairs = 0;
        for (int rank = 0; rank < node.size; ++rank) {
          ConnectionBudget budget(placement, node.pe(rank), limit);
          queue_pairs += granted_to_all(budget, node.pe(rank), placement.n_pes(), Claim::kStrong);
        }
        EXPECT_LE(queue_pairs, adapter);
        EXPECT_GE(queue_pairs, std::min<size_t>(adapter * 9 / 10, 12'000));
      }
    }
  }
}

TEST(ConnectionBudget, RefusesNothingInAJobThatFits) {
  const Placement placement = Placement::repeating({0, 1, 16}, 64);
  ConnectionBudget budget(placement, 5, 65);
  EXPECT_EQ(granted_to_all(budget, 5, 64, Claim::kNone), 63U);
}

TEST(ConnectionBudget, KeepsHalfOfWhatIsLeftOverForBusyPeers) {
  const Placement placement = Placement::repeating({0, 1, 16}, 64);
  constexpr size_t kRowAndColumn = 15 + 3;
  ConnectionBudget budget(placement, 5, kRowAndColumn + 10);
  EXPECT_EQ(granted_to_all(budget, 5, 64, Claim::kNone), kRowAndColumn);
  EXPECT_EQ(granted_to_all(budget, 5, 64, Claim::kFirstUse), kRowAndColumn + 5);
  EXPECT_EQ(granted_to_all(budget, 5, 64, Claim::kStrong), kRowAndColumn + 5);
  budget.give_back(16);
  EXPECT_EQ(granted_to_all(budget, 5, 64, Claim::kStrong), kRowAndColumn + 1);
}

TEST(ConnectionBudget, LetsBothEndsConnectAPeToItsGateways) {
  const std::string hosts = "aaaaabbcaddddddd";
  const auto n_pes = static_cast<int>(hosts.size());
  const Placement placement = Placement::irregular(
      n_pes, n_pes, [&](int pe) { return hosts.substr(static_cast<size_t>(pe), 1); });
  for (int from = 0; from < n_pes; ++from) {
    for (int to = 0; to < n_pes; ++to) {
      ConnectionBudget budget(placement, from, 1);
      const int gateway = budget.gateway_to(to);
      ConnectionBudget gateways(placement, gateway, 1);
      EXPECT_TRUE(budget.try_take(gateway, Claim::kNone) && gateways.try_take(from, Claim::kNone) &&
                  gateways.try_take(to, Claim::kNone))
          << "from PE " << from << " to PE " << to;
    }
  }
}

}  // namespace
}  // namespace pgas::test
