#include "net/ofi/nic.hpp"

#include <algorithm>

#include "core/config/variable.hpp"
#include "net/tcp/interface.hpp"

namespace pgas::ofi {
namespace {

std::string_view name_of(const Info& offer) { return offer->domain_attr->name; }

// Neighbouring PEs share a NIC, as launchers bind them to neighbouring cores.
fi_info& share_of_the_nics(std::span<const Info> offers, const Bootstrap& bootstrap) {
  std::vector<const Info*> nics;
  for (const Info& offer : offers) {
    const auto is_same = [&](const Info* known) { return name_of(*known) == name_of(offer); };
    if (std::ranges::none_of(nics, is_same)) nics.push_back(&offer);
  }
  const std::vector<int> pes = bootstrap.host_pes();
  const auto index = static_cast<size_t>(std::ranges::find(pes, bootstrap.pe()) - pes.begin());
  return **nics[index * nics.size() / pes.size()];
}

// If the user has named an interface, the provider offers no other.
fi_info& address_towards(std::span<const Info> offers, const Bootstrap& bootstrap,
                         const AddressSet& hosts) {
  const std::vector<InterfaceAddress> own = interface_addresses();
  const auto address_of = [](const Info& offer) {
    return offer->src_addr != nullptr ? IpAddress::of(static_cast<sockaddr*>(offer->src_addr))
                                      : std::nullopt;
  };
  const auto first_on = [&](const std::optional<std::string>& interface) -> fi_info* {
    for (const Info& offer : offers) {
      for (const auto& [name, subnet] : own) {
        if (name == interface.value_or(name) && subnet.address == address_of(offer) &&
            hosts.holds(subnet.address)) {
          return offer.get();
        }
      }
    }
    return nullptr;
  };
  if (fi_info* best = first_on(interface_for_tcp(bootstrap, hosts, own))) return *best;
  if (fi_info* any = first_on(std::nullopt)) return *any;
  throw Error(
      "libfabric's provider {} offers no address that the job's hosts could reach; check "
      "FI_TCP_IFACE against `fi_info -t FI_EP_RDM`",
      offers.front()->fabric_attr->prov_name);
}

}  // namespace

void keep_granted_nics(std::vector<Info>& offers) {
  const std::string granted = value_of("SLINGSHOT_DEVICES");
  if (granted.empty() || Modes(*offers.front()).provider.name != "cxi") return;
  std::erase_if(offers, [list = "," + granted + ","](const Info& offer) {
    return list.find(fmt::format(",{},", name_of(offer))) == std::string::npos;
  });
  if (offers.empty()) {
    throw Error("SLINGSHOT_DEVICES is {}, but libfabric finds no such NIC; check `fi_info -p cxi`",
                granted);
  }
}

// The provider uses only the first.
std::string slingshot_vni() {
  const std::string all = value_of("SLINGSHOT_VNIS");
  return all.substr(0, all.find(','));
}

fi_info& choose_nic(std::span<const Info> offers, const Bootstrap& bootstrap,
                    const AddressSet& hosts) {
  const Modes modes(*offers.front());
  if (modes.has_ip_addresses) return address_towards(offers, bootstrap, hosts);
  if (modes.provider.uses_sockets) {
    throw Error(
        "libfabric's provider {} finds no interface; check FI_TCP_IFACE against `ip address`",
        modes.provider.name);
  }
  // Another provider's NICs may be on fabrics that do not reach each other.
  return modes.provider.devices != nullptr ? share_of_the_nics(offers, bootstrap) : *offers.front();
}

}  // namespace pgas::ofi
