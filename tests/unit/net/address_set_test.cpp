#include "net/tcp/address_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace pgas::test {
namespace {

IpAddress address(uint8_t network, int host) {
  IpAddress made{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 10, network}};
  made.bytes[14] = static_cast<uint8_t>(host >> 8);
  made.bytes[15] = static_cast<uint8_t>(host);
  return made;
}

AddressSet even_hosts(int count) {
  AddressSet set;
  for (int host = 0; host < count; ++host) {
    set.add(std::array{IpPrefix{address(1, 2 * host), IpAddress::kBits}});
  }
  return set;
}

TEST(AddressSet, IsExactWhileTheAddressesFit) {
  const AddressSet set = even_hosts(AddressSet::kMostPrefixes);
  for (int host = 0; host < 256; ++host) EXPECT_EQ(set.holds(address(1, host)), host % 2 == 0);
}

TEST(AddressSet, KeepsEveryHostOfALargeJobAndNoDistantOne) {
  const AddressSet set = even_hosts(1000);
  for (int host = 0; host < 1000; ++host) EXPECT_TRUE(set.holds(address(1, 2 * host))) << host;
  EXPECT_FALSE(set.holds(address(1, 4000)));
  EXPECT_FALSE(set.holds(address(2, 0)));
}

}  // namespace
}  // namespace pgas::test
