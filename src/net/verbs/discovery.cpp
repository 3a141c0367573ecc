#include "net/verbs/discovery.hpp"

#include <hwloc.h>
#include <hwloc/openfabrics-verbs.h>
#include <ifaddrs.h>

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "core/os/topology.hpp"

namespace pgas::verbs {
namespace {

struct Devices {
  Devices() : list(ibv_get_device_list(&count)) {}
  std::span<ibv_device*> all() const { return {list.get(), list ? static_cast<size_t>(count) : 0}; }

  int count = 0;
  std::unique_ptr<ibv_device*, Destroyer<ibv_free_device_list>> list;
};

bool is_named(std::string_view port, std::string_view wanted) {
  return wanted == "auto" || wanted == port || wanted == port.substr(0, port.rfind(':'));
}

ibv_port_attr attributes_of(ibv_context* context, uint8_t port) {
  ibv_port_attr attributes{};
  succeed(ibv_query_port(context, port, &attributes), "query an RDMA port");
  return attributes;
}

bool is_routable(const sockaddr* address) {
  return address->sa_family == AF_INET ||
         (address->sa_family == AF_INET6 &&
          !IN6_IS_ADDR_LINKLOCAL(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr));
}

// Ports can reach each other only within a fabric, so every host must pick the same one, which is
// the least: InfiniBand before Ethernet, then the lowest subnet.
using Fabric = std::pair<bool, std::vector<uint8_t>>;

std::span<const uint8_t> bytes_of(const sockaddr* address) {
  if (address->sa_family == AF_INET6)
    return reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr;
  return {
      reinterpret_cast<const uint8_t*>(&reinterpret_cast<const sockaddr_in*>(address)->sin_addr),
      sizeof(in_addr)};
}

Fabric fabric_of(const ibv_port_attr& port, const ifaddrs& interface) {
  Fabric fabric{port.link_layer == IBV_LINK_LAYER_ETHERNET,
                {static_cast<uint8_t>(interface.ifa_addr->sa_family)}};
  std::ranges::transform(bytes_of(interface.ifa_addr), bytes_of(interface.ifa_netmask),
                         std::back_inserter(fabric.second), std::bit_and<uint8_t>());
  return fabric;
}

// An id for each address of a usable port. Binding is how librdmacm tells whose an address is.
std::map<Fabric, std::vector<ConnectionId>> bind_to_each_port(rdma_event_channel* events,
                                                              std::string_view wanted) {
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "list the network interfaces");
  const std::unique_ptr<ifaddrs, Destroyer<freeifaddrs>> owner(first);

  std::map<Fabric, std::vector<ConnectionId>> fabrics;
  for (const ifaddrs* interface = first; interface != nullptr; interface = interface->ifa_next) {
    if (interface->ifa_addr == nullptr || !is_routable(interface->ifa_addr)) continue;
    rdma_cm_id* raw = nullptr;
    checked(rdma_create_id(events, &raw, nullptr, RDMA_PS_TCP), "create an RDMA id");
    ConnectionId id(raw);
    if (rdma_bind_addr(raw, interface->ifa_addr) != 0 || raw->verbs == nullptr) continue;
    const ibv_port_attr port = attributes_of(raw->verbs, raw->port_num);
    if (is_named(port_name(*raw), wanted) && port.state == IBV_PORT_ACTIVE) {
      fabrics[fabric_of(port, *interface)].push_back(std::move(id));
    }
  }
  return fabrics;
}

// What is wrong with each port, given that none could be used.
std::string list_faults(std::string_view wanted) {
  std::string faults;
  const Devices devices;
  for (ibv_device* device : devices.all()) {
    const std::unique_ptr<ibv_context, Destroyer<ibv_close_device>> context(
        ibv_open_device(device));
    ibv_device_attr limits{};
    if (!context || ibv_query_device(context.get(), &limits) != 0) {
      faults += fmt::format("; {} cannot be opened: check the permissions in /dev/infiniband",
                            ibv_get_device_name(device));
    }
    for (int port = 1; port <= limits.phys_port_cnt; ++port) {
      const std::string name = fmt::format("{}:{}", ibv_get_device_name(device), port);
      const char* fault = "has no IP address: give its interface one (IPoIB on InfiniBand)";
      if (!is_named(name, wanted)) {
        fault = "is not the one that PGAS_VERBS_DEVICE names";
      } else if (attributes_of(context.get(), static_cast<uint8_t>(port)).state !=
                 IBV_PORT_ACTIVE) {
        fault = "is down: check its link and the subnet manager";
      }
      faults += fmt::format("; {} {}", name, fault);
    }
  }
  return faults;
}

void keep_nearest(std::vector<ConnectionId>& ports) {
  const Topology own_cpus;
  const std::unique_ptr<hwloc_bitmap_s, Destroyer<hwloc_bitmap_free>> near(hwloc_bitmap_alloc());
  const auto is_far = [&](const ConnectionId& port) {
    return hwloc_ibv_get_device_cpuset(own_cpus.get(), port->verbs->device, near.get()) != 0 ||
           hwloc_bitmap_intersects(near.get(),
                                   hwloc_topology_get_topology_cpuset(own_cpus.get())) == 0;
  };
  if (!std::ranges::all_of(ports, is_far)) std::erase_if(ports, is_far);
}

}  // namespace

void require_some_device() {
  if (!Devices().all().empty()) return;
  throw Error(
      "the verbs transport found no RDMA device; load the adapter's driver and install "
      "ibverbs-providers, until ibv_devices lists it");
}

std::string port_name(const rdma_cm_id& bound) {
  return fmt::format("{}:{}", ibv_get_device_name(bound.verbs->device), bound.port_num);
}

ConnectionId bind_to_best_port(rdma_event_channel* events, std::string_view wanted, int pe) {
  auto fabrics = bind_to_each_port(events, wanted);
  if (fabrics.empty()) {
    throw Error("the verbs transport found no port to use with PGAS_VERBS_DEVICE={:?}{}", wanted,
                list_faults(wanted));
  }
  std::vector<ConnectionId>& ports = fabrics.begin()->second;
  if (ports.size() > 1) keep_nearest(ports);
  return std::move(ports[static_cast<size_t>(pe) % ports.size()]);
}

}  // namespace pgas::verbs
