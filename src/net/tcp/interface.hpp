// Which of a host's IP interfaces a job should use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bootstrap/bootstrap.hpp"
#include "net/tcp/address_set.hpp"

namespace pgas {

// Those that connections may come from. Version 6 serves only on an interface with nothing else.
std::vector<IpPrefix> addresses_for_tcp(const std::vector<InterfaceAddress>& all);

// The one whose route leads to another of the job's hosts, or loopback if there is no other host.
std::optional<std::string> interface_for_tcp(const Bootstrap& bootstrap, const AddressSet& hosts,
                                             const std::vector<InterfaceAddress>& own);

}  // namespace pgas
