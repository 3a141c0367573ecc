#include "net/ucx/reach.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "bootstrap/allreduce.hpp"
#include "core/config/ucx_defaults.hpp"
#include "net/tcp/interface.hpp"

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
    const auto interface = interface_for_tcp(bootstrap, agreement.hosts, own);
    if (!interface) {
      throw Error("no interface leads to the job's other hosts; name one in UCX_NET_DEVICES");
    }
    devices.push_back(*interface);
    if (needs_leave_for_a_bridge(devices.back()))
      config.defaults.emplace_back("UCX_TCP_BRIDGE_ENABLE=y");
  }
  config.defaults.push_back(fmt::format("UCX_NET_DEVICES={}", fmt::join(devices, ",")));
  return {config, agreement.hosts};
}

}  // namespace pgas::ucx
