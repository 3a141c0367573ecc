// Finds this host's ports, and what is wrong with each.
#pragma once

#include <vector>

#include "core/config/settings.hpp"
#include "net/verbs/port.hpp"

namespace pgas::verbs {

// Throws, with each port's fault, unless one is usable.
std::vector<Port> find_ports(const Settings& settings);

}  // namespace pgas::verbs
