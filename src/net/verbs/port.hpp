#pragma once

#include <string>

#include "core/os/ip.hpp"

namespace pgas::verbs {

// A port of an adapter, with one of its IP addresses if it has any.
struct Port {
  std::string name;     // "mlx5_0:1"
  std::string fault{};  // Why verbs cannot use it, and the remedy. Empty if it can.
  int rate = 0;         // In Mb/s. It is 0 if the port is down, or the settings rule it out.
  bool is_infiniband = false;
  bool keeps_order = false;
  bool is_near = true;  // To this PE's cores.

  std::string interface {};
  IpPrefix subnet{};             // subnet.address is the port's own address.
  bool answers_any_arp = false;  // Even a request for the address of another interface.
  bool accepts_local = true;     // Packets from the host's other interfaces.
};

}  // namespace pgas::verbs
