// Finds the provider that a PE will use, and the modes that this asks for.
#pragma once

#include <vector>

#include "core/config/settings.hpp"
#include "net/ofi/handles.hpp"
#include "net/ofi/providers.hpp"

namespace pgas::ofi {

// How to drive a provider, from what it reports.
struct Modes {
  explicit Modes(const fi_info& info) noexcept;

  Provider provider;
  bool rma;  // With writes that complete only once they are visible.
  bool atomics;
  bool ordered_writes;
  bool virtual_addresses;  // Otherwise a remote address is an offset in its region.
  bool binds_regions;      // To an endpoint.
  bool registers_buffers;  // The local ones.
  bool has_ip_addresses;
};

// One provider's description of each NIC or IP address that it can use. There is at least one.
std::vector<Info> discover(const Settings& settings);

}  // namespace pgas::ofi
