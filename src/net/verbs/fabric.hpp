// How the PEs of a job settle on one fabric, and each on a port of it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "net/verbs/port.hpp"

namespace pgas::verbs {

// Ports that can reach each other: those of one link layer and one subnet.
struct Fabric {
  static constexpr int kNobody = -1;

  IpPrefix subnet;
  bool is_infiniband;
  bool is_routed;  // It stands for the best subnet of each host, and presumes routes between them.

  // These sum up the PEs that have offered the fabric.
  bool keeps_order;
  bool has_arp_flux;  // Some host's ports answer for each other's addresses.
  int least_rate;
  int greatest_rate;
  int fewest_ports;
  int confined_pe;  // A PE whose host's sysctls keep it to one of its ports.
};

// What one PE has, or after an allreduce what all have.
struct FabricOffer {
  void add(const FabricOffer& other) noexcept;

  std::array<Fabric, 16> fabrics;
  int count;
  int active_rate;  // Every PE has an active port this fast, though verbs may be unable to use it.
  int greatest_rate;  // Of any PE's usable ports.
  int slowest_rate;   // Of the fastest usable port of `slowest_pe`.
  int slowest_pe;
};

class FabricChooser {
 public:
  struct Config {
    int pe;
    bool is_list;    // The user has listed the ports, and so vouches that they reach each other.
    bool may_yield;  // Another transport will be tried if this one declines.
  };

  struct Choice {
    Port port;                          // port.keeps_order holds for the whole job.
    std::vector<std::string> warnings;  // Each is given to one PE only.
  };

  // At least one of the ports is usable.
  FabricChooser(std::vector<Port> ports, Config config)
      : ports_(std::move(ports)), config_(config) {}

  FabricOffer offer() const;

  // The cause and the remedy, on all PEs or on none, if verbs should not carry the job.
  std::optional<std::string> objection(const FabricOffer& all) const;

  // For when there is no objection.
  Choice choose(const FabricOffer& all, int rank_on_host) const;

 private:
  struct Share {
    Fabric fabric;
    std::vector<Port> ports;
  };

  Share share_of_subnet(const Port& member) const;
  std::vector<Share> shares() const;
  std::optional<std::string> doubt_about(const Fabric& best, const FabricOffer& all) const;

  std::vector<Port> ports_;
  Config config_;
};

}  // namespace pgas::verbs
