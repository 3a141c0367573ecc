#include "net/ucx/reach.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "bootstrap/allreduce.hpp"
#include "core/config/ucx_defaults.hpp"

namespace pgas::ucx {
namespace {

constexpr uint64_t kNoFabric = 0;

struct Agreement {
  AddressSet hosts;
  uint64_t fabric = kNoFabric;  // That of all PEs.

  void add(const Agreement& other) {
    hosts.add(other.hosts.prefixes());
    if (fabric != other.fabric) fabric = kNoFabric;
  }
};

// Equal on hosts whose ports UCX takes to reach each other: those of one kind, in one subnet.
// Connections over them are set up with datagrams, or else over TCP.
uint64_t fabric_of(const Resources& resources) {
  if (!resources.has_rdma() || !resources.has_transport("ud_")) return kNoFabric;
  std::set<std::string> subnets;
  for (std::string port : resources.fabric_ports()) {
    port.replace(port.find(':'), 1, "/ports/");
    std::string kind;
    std::string gid;
    std::ifstream(fmt::format("/sys/class/infiniband/{}/link_layer", port)) >> kind;
    std::ifstream(fmt::format("/sys/class/infiniband/{}/gids/0", port)) >> gid;
    subnets.insert(kind == "InfiniBand" ? gid.substr(0, gid.size() / 2) : kind);
  }
  return std::hash<std::string>()(fmt::to_string(fmt::join(subnets, " "))) | 1;
}

// UCX uses version 6 only on an interface that has nothing else.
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

std::string interface_for_tcp(const Bootstrap& bootstrap, const AddressSet& hosts,
                              const std::vector<InterfaceAddress>& own) {
  if (std::ssize(bootstrap.host_pes()) == bootstrap.n_pes()) return "lo";
  const auto peer = address_of_another_host(bootstrap, hosts, own);
  const auto source = peer ? source_towards(*peer) : std::nullopt;
  for (const InterfaceAddress& candidate : own) {
    if (candidate.subnet.address == source) return candidate.interface;
  }
  throw Error("no interface leads to the job's other hosts; name one in UCX_NET_DEVICES");
}

// From 1.16 on UCX leaves out bridges, but a host's own uplink may be one.
bool needs_leave_for_a_bridge(const std::string& interface) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  return std::pair(major, minor) >= std::pair(1U, 16U) &&
         access(fmt::format("/sys/class/net/{}/bridge", interface).c_str(), F_OK) == 0;
}

}  // namespace

Reach Reach::agree(Bootstrap& bootstrap, bool with_atomics) {
  const bool has_adapter = access("/dev/infiniband", F_OK) == 0;
  const Resources offered = has_adapter ? Context({}).resources() : Resources();
  const std::vector<InterfaceAddress> own = interface_addresses();
  Agreement agreement{.hosts = {}, .fabric = fabric_of(offered)};
  agreement.hosts.add(addresses_for_tcp(own));
  agreement = bootstrap_allreduce(bootstrap, agreement, Key::kReach);

  Context::Config config{.with_rma = offered.has_rdma(),
                         .with_atomics = with_atomics,
                         .n_pes = bootstrap.n_pes(),
                         .host_pes = static_cast<int>(bootstrap.host_pes().size())};
  // UCX has one device of a PE perform all atomics on its memory. A peer that cannot reach that
  // device would have the CPU perform its own, and the two are not atomic with each other.
  if (with_atomics && agreement.fabric == kNoFabric) {
    config.defaults.emplace_back("UCX_ATOMIC_MODE=cpu");
  }
  const UcxChoices choices;
  if (choices.has("UCX_NET_DEVICES")) return {config, agreement.hosts};

  std::vector<std::string> devices = offered.fabric_ports();
  const bool needs_tcp = agreement.fabric == kNoFabric || choices.has("UCX_TLS");
  if (needs_tcp && (!has_adapter || offered.has_transport("tcp/"))) {
    devices.push_back(interface_for_tcp(bootstrap, agreement.hosts, own));
    if (needs_leave_for_a_bridge(devices.back()))
      config.defaults.emplace_back("UCX_TCP_BRIDGE_ENABLE=y");
  }
  config.defaults.push_back(fmt::format("UCX_NET_DEVICES={}", fmt::join(devices, ",")));
  return {config, agreement.hosts};
}

}  // namespace pgas::ucx
