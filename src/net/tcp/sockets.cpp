#include "net/tcp/sockets.hpp"

#include <netinet/in.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "core/bytes.hpp"
#include "core/os/ip.hpp"

namespace pgas {

std::vector<Socket> tcp_sockets() {
  std::vector<Socket> sockets;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/thread-self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    int protocol = 0;
    socklen_t length = sizeof protocol;
    getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol, &length);
    struct stat status {};
    if (protocol == IPPROTO_TCP && fstat(descriptor, &status) == 0) {
      sockets.push_back({descriptor, status.st_ino});
    }
  }
  return sockets;
}

// Another thread of the program may have opened or closed some of its own meanwhile.
std::vector<int> sockets_of_worker(std::span<const std::byte> address,
                                   const std::vector<Socket>& earlier) {
  std::vector<int> descriptors;
  for (const Socket& socket : tcp_sockets()) {
    if (std::ranges::count(earlier, socket.inode, &Socket::inode) != 0) continue;
    const auto end = local_end_of(socket.descriptor);
    const uint16_t port = end ? htons(end->second) : 0;
    const auto wanted = bytes_of(port);
    if (port != 0 && std::search(address.begin(), address.end(), wanted.begin(), wanted.end()) !=
                         address.end()) {
      descriptors.push_back(socket.descriptor);
    }
  }
  return descriptors;
}

}  // namespace pgas
