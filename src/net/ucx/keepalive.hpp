// UCX turns TCP's keepalive on only for the sockets that it connects, but also uses those that it
// accepts. These inherit it from its listeners, for which it has no setting.
#pragma once

#include <set>

namespace pgas::ucx {

// A silent host counts as gone after the first plus the product of the others.
inline constexpr int kIdleSeconds = 3;
inline constexpr int kSecondsBetweenProbes = 1;
inline constexpr int kProbes = 7;

// The descriptors of this process.
std::set<int> tcp_listeners();

void keep_alive(int socket);

}  // namespace pgas::ucx
