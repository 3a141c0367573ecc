#include "net/verbs/discovery.hpp"

#include <hwloc.h>
#include <hwloc/openfabrics-verbs.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <map>
#include <span>

#include "core/config/values.hpp"
#include "core/os/topology.hpp"
#include "net/verbs/handles.hpp"
#include "net/verbs/write_order.hpp"

namespace pgas::verbs {
namespace {

constexpr uint32_t kAmazon = 0x1d0f;

struct Devices {
  Devices() : list(ibv_get_device_list(&count)) {}
  std::span<ibv_device*> all() const { return {list.get(), list ? static_cast<size_t>(count) : 0}; }

  int count = 0;
  std::unique_ptr<ibv_device*, Destroyer<ibv_free_device_list>> list;
};

std::string port_name(ibv_device* device, int number) {
  return fmt::format("{}:{}", ibv_get_device_name(device), number);
}

bool is_named(const Port& port, std::string_view list) {
  const std::string_view device = std::string_view(port.name).substr(0, port.name.rfind(':'));
  for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(',', start), list.size());
    const std::string_view name = trimmed(list.substr(start, end - start));
    if (name == "auto" || name == port.name || name == device) return true;
    if (!name.empty() && name == port.interface) return true;
  }
  return false;
}

// Both fields have one bit set. Ethernet drivers report the nearest rate in the same terms.
int rate_of(const ibv_port_attr& port) noexcept {
  constexpr std::array kLanes{1, 4, 8, 12, 2};
  constexpr std::array kLaneRates{2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000};
  const auto entry = [](const auto& table, uint8_t field) {
    const auto bit = static_cast<size_t>(std::countr_zero(field));
    return table[bit < table.size() ? bit : 0];
  };
  return entry(kLanes, port.active_width) * entry(kLaneRates, port.active_speed);
}

std::string fault_of(const ibv_device& device, const ibv_device_attr& limits,
                     const Settings& settings) {
  if (limits.vendor_id == kAmazon) {
    return "is an EFA, which has no reliable connections: use PGAS_TRANSPORT=ofi";
  }
  // On iWARP, for one thing, the buffer that a read fills would have to be open to remote writes.
  if (device.transport_type != IBV_TRANSPORT_IB) {
    return "is neither InfiniBand nor RoCE (it may be iWARP): use another transport";
  }
  if (limits.max_srq == 0 || limits.max_srq_wr == 0) {
    return "has no shared receive queue: use another transport";
  }
  const auto most = static_cast<size_t>(std::min(limits.max_srq_wr, limits.max_cqe));
  if (settings.verbs_receives > most) {
    return fmt::format("has short queues: PGAS_VERBS_RECEIVES is {}, but it allows at most {}",
                       settings.verbs_receives, most);
  }
  return {};
}

// The kernel acts on the greater of the two.
int sysctl_of(const std::string& interface, const char* name) {
  const auto read = [&](std::string_view scope) {
    int value = 0;
    std::ifstream(fmt::format("/proc/sys/net/ipv4/conf/{}/{}", scope, name)) >> value;
    return value;
  };
  return std::max(read("all"), read(interface));
}

// By the port's name. Binding is how librdmacm tells whose an address is.
std::multimap<std::string, InterfaceAddress> addresses_of_ports() {
  const EventChannel events = open_event_channel();
  std::multimap<std::string, InterfaceAddress> found;
  for (const InterfaceAddress& each : interface_addresses()) {
    const ConnectionId id = create_id(events.get());
    sockaddr_storage address = each.subnet.address.with_port(0);
    if (rdma_bind_addr(id.get(), reinterpret_cast<sockaddr*>(&address)) == 0 &&
        id->verbs != nullptr) {
      found.emplace(port_name(id->verbs->device, id->port_num), each);
    }
  }
  return found;
}

bool is_near(ibv_device* device, const Topology& own_cpus) {
  const std::unique_ptr<hwloc_bitmap_s, Destroyer<hwloc_bitmap_free>> near(hwloc_bitmap_alloc());
  return hwloc_ibv_get_device_cpuset(own_cpus.get(), device, near.get()) == 0 &&
         hwloc_bitmap_intersects(near.get(), hwloc_topology_get_topology_cpuset(own_cpus.get())) !=
             0;
}

// With no addresses yet.
std::vector<Port> ports_of(ibv_device* device, const Settings& settings) {
  const std::unique_ptr<ibv_context, Destroyer<ibv_close_device>> context(ibv_open_device(device));
  ibv_device_attr limits{};
  if (!context || ibv_query_device(context.get(), &limits) != 0) {
    return {{ibv_get_device_name(device),
             "cannot be opened: check the permissions in /dev/infiniband"}};
  }
  std::vector<Port> ports;
  for (int number = 1; number <= limits.phys_port_cnt; ++number) {
    ibv_port_attr port{};
    const bool is_active =
        ibv_query_port(context.get(), static_cast<uint8_t>(number), &port) == 0 &&
        port.state == IBV_PORT_ACTIVE;
    ports.push_back(
        {.name = port_name(device, number),
         .fault = is_active ? fault_of(*device, limits, settings)
                            : "is down: check its link and the subnet manager",
         .rate = is_active ? rate_of(port) : 0,
         .is_infiniband = port.link_layer != IBV_LINK_LAYER_ETHERNET,
         .keeps_order = keeps_order({limits.vendor_id, limits.vendor_part_id}, settings)});
  }
  return ports;
}

Port with_address(Port port, const InterfaceAddress& address) {
  port.interface = address.interface;
  port.subnet = address.subnet;
  port.answers_any_arp =
      sysctl_of(port.interface, "arp_ignore") == 0 && sysctl_of(port.interface, "arp_filter") == 0;
  port.accepts_local = sysctl_of(port.interface, "accept_local") != 0;
  return port;
}

}  // namespace

std::vector<Port> find_ports(const Settings& settings) {
  const Devices devices;
  if (devices.all().empty()) {
    throw Error(
        "the verbs transport found no RDMA device; load the adapter's driver and install "
        "ibverbs-providers, until ibv_devices lists it");
  }
  const auto addresses = addresses_of_ports();
  std::optional<Topology> own_cpus;
  if (devices.all().size() > 1) own_cpus.emplace();

  std::vector<Port> ports;
  for (ibv_device* device : devices.all()) {
    for (Port& port : ports_of(device, settings)) {
      port.is_near = !own_cpus || is_near(device, *own_cpus);
      const auto [first, end] = addresses.equal_range(port.name);
      for (auto each = first; each != end; ++each)
        ports.push_back(with_address(port, each->second));
      if (first != end) continue;
      if (port.fault.empty()) {
        port.fault = "has no IP address: give its interface one (IPoIB on InfiniBand)";
      }
      ports.push_back(port);
    }
  }
  // All PEs of a host must count the ports alike.
  std::ranges::stable_sort(ports, {}, &Port::name);

  std::string faults;
  for (Port& port : ports) {
    if (!is_named(port, settings.verbs_device)) {
      port.fault = "is not the one that PGAS_VERBS_DEVICE names";
      port.rate = 0;
    }
    const std::string fault = fmt::format("; {} {}", port.name, port.fault);
    if (!faults.ends_with(fault)) faults += fault;
  }
  if (std::ranges::none_of(ports, [](const Port& port) { return port.fault.empty(); })) {
    throw Error("the verbs transport found no port to use with PGAS_VERBS_DEVICE={:?}{}",
                settings.verbs_device, faults);
  }
  return ports;
}

}  // namespace pgas::verbs
