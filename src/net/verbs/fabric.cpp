#include "net/verbs/fabric.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "core/error.hpp"

namespace pgas::verbs {
namespace {

constexpr const char* kSysctls =
    "set the sysctls net.ipv4.conf.all.arp_ignore=2 and net.ipv4.conf.all.accept_local=1";

bool is_same_subnet(const IpPrefix& one, const IpPrefix& other) noexcept {
  return one.bits == other.bits && one.holds(other.address);
}

bool is_same(const Fabric& one, const Fabric& other) noexcept {
  return one.is_infiniband == other.is_infiniband && one.is_routed == other.is_routed &&
         (one.is_routed ? one.subnet.address.is_v4() == other.subnet.address.is_v4()
                        : is_same_subnet(one.subnet, other.subnet));
}

bool is_better(const Fabric& one, const Fabric& other) noexcept {
  const auto rank = [](const Fabric& it) {
    return std::tuple(-it.least_rate, it.is_routed, !it.is_infiniband, -it.fewest_ports,
                      it.subnet.address);
  };
  return rank(one) < rank(other);
}

std::span<const Fabric> fabrics_of(const FabricOffer& offer) noexcept {
  return std::span(offer.fabrics).first(static_cast<size_t>(offer.count));
}

const Fabric& best_of(const FabricOffer& offer) noexcept {
  return *std::ranges::min_element(fabrics_of(offer), is_better);
}

std::string describe(const Port& port) {
  return fmt::format("{} ({}, {:g} Gb/s)", port.name,
                     port.is_infiniband ? "InfiniBand" : "Ethernet", port.rate / 1000.0);
}

// The sum of the rank's digits in base `count`. The remainder alone would give one port to all PEs
// of a socket, where ranks alternate between sockets.
size_t turn_of(size_t rank, size_t count) noexcept {
  size_t sum = 0;
  for (; count > 1 && rank > 0; rank /= count) sum += rank % count;
  return sum % count;
}

}  // namespace

void FabricOffer::add(const FabricOffer& other) noexcept {
  const std::span theirs = fabrics_of(other);
  size_t kept = 0;
  for (Fabric ours : fabrics_of(*this)) {
    const auto same = std::ranges::find_if(theirs, [&](auto& it) { return is_same(ours, it); });
    if (same == theirs.end()) continue;
    ours.keeps_order &= same->keeps_order;
    ours.has_arp_flux |= same->has_arp_flux;
    ours.least_rate = std::min(ours.least_rate, same->least_rate);
    ours.greatest_rate = std::max(ours.greatest_rate, same->greatest_rate);
    ours.fewest_ports = std::min(ours.fewest_ports, same->fewest_ports);
    if (ours.confined_pe == Fabric::kNobody) ours.confined_pe = same->confined_pe;
    fabrics[kept++] = ours;
  }
  count = static_cast<int>(kept);
  active_rate = std::min(active_rate, other.active_rate);
  greatest_rate = std::max(greatest_rate, other.greatest_rate);
  if (other.slowest_rate < slowest_rate) {
    slowest_rate = other.slowest_rate;
    slowest_pe = other.slowest_pe;
  }
}

// The ports that this host would use if the job took the subnet of `member`.
FabricChooser::Share FabricChooser::share_of_subnet(const Port& member) const {
  const bool is_v4 = member.subnet.address.is_v4();
  std::vector<Port> ports;
  for (const Port& port : ports_) {
    if (port.fault.empty() && port.is_infiniband == member.is_infiniband &&
        (config_.is_list ? port.subnet.address.is_v4() == is_v4
                         : is_same_subnet(port.subnet, member.subnet)) &&
        std::ranges::find(ports, port.name, &Port::name) == ports.end()) {
      ports.push_back(port);
    }
  }
  // A peer's request would then reach the wrong port: see librdmacm.md in rdma-core.
  const bool has_arp_flux =
      is_v4 && std::ranges::any_of(ports, [&](const Port& port) {
        return port.answers_any_arp && std::ranges::count_if(ports, [&](const Port& other) {
                                         return is_same_subnet(port.subnet, other.subnet);
                                       }) > 1;
      });
  const int rate = std::ranges::max(ports, {}, &Port::rate).rate;
  std::erase_if(ports, [&](const Port& port) { return port.rate < rate; });
  // Relays and an adapter's atomics connect the PEs of one host to each other.
  const bool is_confined = has_arp_flux || (is_v4 && ports.size() > 1 &&
                                            !std::ranges::all_of(ports, &Port::accepts_local));
  if (is_confined) ports.resize(1);
  return {{.subnet = member.subnet,
           .is_infiniband = member.is_infiniband,
           .is_routed = false,
           .keeps_order = std::ranges::all_of(ports, &Port::keeps_order),
           .has_arp_flux = has_arp_flux,
           .least_rate = rate,
           .greatest_rate = rate,
           .fewest_ports = static_cast<int>(ports.size()),
           .confined_pe = is_confined ? config_.pe : Fabric::kNobody},
          ports};
}

// The routed ones come first and then the best, as an offer may not have room for all.
std::vector<FabricChooser::Share> FabricChooser::shares() const {
  std::vector<Share> subnets;
  for (const Port& port : ports_) {
    if (port.fault.empty()) subnets.push_back(share_of_subnet(port));
  }
  std::ranges::sort(subnets, is_better, &Share::fabric);
  std::vector<Share> all;
  for (const bool is_routed : {true, false}) {
    for (Share share : subnets) {
      share.fabric.is_routed = is_routed;
      if (std::ranges::none_of(all, [&](auto& it) { return is_same(it.fabric, share.fabric); })) {
        all.push_back(std::move(share));
      }
    }
  }
  return all;
}

FabricOffer FabricChooser::offer() const {
  FabricOffer own{};
  for (const Share& share : shares()) {
    if (own.count == std::ssize(own.fabrics)) break;
    own.fabrics[static_cast<size_t>(own.count++)] = share.fabric;
  }
  own.active_rate = std::ranges::max(ports_, {}, &Port::rate).rate;
  own.greatest_rate = own.slowest_rate = best_of(own).least_rate;
  own.slowest_pe = config_.pe;
  return own;
}

// Why UCX, which needs no IP addresses on InfiniBand, may well do better.
std::optional<std::string> FabricChooser::doubt_about(const Fabric& best,
                                                      const FabricOffer& all) const {
  if (all.active_rate > best.least_rate) {
    const Port& fastest = *std::ranges::max_element(ports_, {}, &Port::rate);
    return fmt::format("verbs reaches only {:g} Gb/s, since the faster port {} {}",
                       best.least_rate / 1000.0, describe(fastest),
                       fastest.fault.empty()
                           ? "has no usable counterpart on some host: check their IP addresses"
                           : fastest.fault);
  }
  if (best.is_infiniband && best.is_routed) {
    return "the hosts' IPoIB interfaces have no subnet in common: give them one";
  }
  return std::nullopt;
}

std::optional<std::string> FabricChooser::objection(const FabricOffer& all) const {
  if (all.count == 0) {
    return fmt::format(
        "the hosts have no RDMA fabric in common. PE {} would use {}, but some host has no usable "
        "port with that link layer and IP version: compare `rdma link` and `ip address` on the "
        "hosts",
        config_.pe, describe(shares().front().ports.front()));
  }
  if (!config_.may_yield) return std::nullopt;
  const Fabric& best = best_of(all);
  std::optional<std::string> doubt = doubt_about(best, all);
  if (!doubt && best.has_arp_flux) {
    doubt = fmt::format("a host has several RDMA ports in one subnet: {}", kSysctls);
  }
  if (doubt) *doubt += ", or insist with PGAS_TRANSPORT=verbs";
  return doubt;
}

FabricChooser::Choice FabricChooser::choose(const FabricOffer& all, int rank_on_host) const {
  const Fabric& best = best_of(all);
  const std::vector<Share> own = shares();
  std::vector<Port> ports =
      std::ranges::find_if(own, [&](const Share& it) { return is_same(it.fabric, best); })->ports;
  if (std::ranges::any_of(ports, &Port::is_near)) {
    std::erase_if(ports, [](const Port& port) { return !port.is_near; });
  }
  Choice choice{ports[turn_of(static_cast<size_t>(rank_on_host), ports.size())], {}};
  choice.port.keeps_order = best.keeps_order;

  if (const auto doubt = doubt_about(best, all)) {
    if (config_.pe == 0) choice.warnings.push_back(*doubt);
  } else if (all.greatest_rate > best.greatest_rate && config_.pe == all.slowest_pe) {
    choice.warnings.push_back(fmt::format(
        "the job uses the fabric of {}, since this PE's host has no usable port on the faster one "
        "that others have: check `rdma link` there, or choose with PGAS_VERBS_DEVICE",
        describe(choice.port)));
  }
  if (config_.pe == best.confined_pe) {
    choice.warnings.push_back(
        fmt::format("this PE's host uses only {} of its RDMA ports: to use all, {}",
                    choice.port.name, kSysctls));
  }
  return choice;
}

}  // namespace pgas::verbs
