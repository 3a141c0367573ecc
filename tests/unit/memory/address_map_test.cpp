#include "memory/address_map.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <climits>

#include "unit/generators.hpp"

namespace pgas::test {
namespace {

// Under round-robin placement the stride is the number of nodes.
RC_GTEST_PROP(AddressMap, FastPathFindsAllOfTheNodeAndNobodyElse, ()) {
  const PeSet node{any_between(0, 99), any_between(1, 200), any_between(1, 16)};
  std::array<std::byte, 16> heaps{};
  std::vector<std::byte*> table;
  for (std::byte& heap : std::span(heaps).first(node.size)) table.push_back(&heap);
  AddressMap addresses;
  addresses.set_node(node);
  addresses.bind(Segment::kHeap, std::span(heaps).first(1), table);
  for (int pe = -300; pe < 4000; ++pe) {
    const int rank = node.rank_of(pe);
    RC_ASSERT(addresses.direct(heaps.data(), 1, pe) == (rank < 0 ? nullptr : table[rank]));
  }
  for (const int pe : {INT_MIN, INT_MAX})
    RC_ASSERT(addresses.direct(heaps.data(), 1, pe) == nullptr);
}

}  // namespace
}  // namespace pgas::test
