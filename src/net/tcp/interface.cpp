#include "net/tcp/interface.hpp"

#include <algorithm>

namespace pgas {
namespace {

// By the name of another host. If that is unknown here, by an address of one, and best by one that
// is on a link of ours.
std::optional<IpAddress> address_of_another_host(const Bootstrap& bootstrap,
                                                 const AddressSet& hosts,
                                                 const std::vector<InterfaceAddress>& own) {
  const std::vector<int> host_pes = bootstrap.host_pes();
  int pe = 0;
  while (std::ranges::binary_search(host_pes, pe)) ++pe;
  const auto named = IpAddress::resolve(bootstrap.host_of(pe));
  if (named && !is_own_address(*named) && source_towards(*named)) return named;

  std::optional<IpAddress> routed;
  for (const IpPrefix& prefix : hosts.prefixes()) {
    const IpAddress& address = prefix.address;
    if (is_own_address(address) || !source_towards(address)) continue;
    if (std::ranges::any_of(own, [&](const auto& it) { return it.subnet.holds(address); }))
      return address;
    if (!routed) routed = address;
  }
  return routed;
}

}  // namespace

std::vector<IpPrefix> addresses_for_tcp(const std::vector<InterfaceAddress>& all) {
  std::vector<IpPrefix> addresses;
  for (const InterfaceAddress& own : all) {
    const bool has_v4 = std::ranges::any_of(all, [&](const InterfaceAddress& other) {
      return other.interface == own.interface && other.subnet.address.is_v4();
    });
    if (own.subnet.address.is_v4() || !has_v4)
      addresses.push_back({own.subnet.address, IpAddress::kBits});
  }
  return addresses;
}

std::optional<std::string> interface_for_tcp(const Bootstrap& bootstrap, const AddressSet& hosts,
                                             const std::vector<InterfaceAddress>& own) {
  if (std::ssize(bootstrap.host_pes()) == bootstrap.n_pes()) return "lo";
  const auto peer = address_of_another_host(bootstrap, hosts, own);
  const auto source = peer ? source_towards(*peer) : std::nullopt;
  for (const InterfaceAddress& candidate : own) {
    if (candidate.subnet.address == source) return candidate.interface;
  }
  return std::nullopt;
}

}  // namespace pgas
