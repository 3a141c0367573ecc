// Finds the TCP sockets of UCX or libfabric, for what those have no setting for.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>
#include <vector>

namespace pgas {

// A silent host counts as gone after the idle time and the probes, which are a second apart.
inline constexpr int kIdleSeconds = 3;
inline constexpr int kProbes = 7;

struct Socket {
  int descriptor;
  ino_t inode;  // Unlike the descriptor, this is not soon used again.
};

// This process's TCP sockets.
std::vector<Socket> tcp_sockets();

// The descriptors of those that are not among `earlier`, and whose port a worker's address names.
std::vector<int> sockets_of_worker(std::span<const std::byte> address,
                                   const std::vector<Socket>& earlier);

}  // namespace pgas
