#include "net/ucx/sockets.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <filesystem>

#include "core/bytes.hpp"
#include "core/ip.hpp"

namespace pgas::ucx {

std::vector<int> tcp_sockets() {
  std::vector<int> sockets;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/thread-self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    int protocol = 0;
    socklen_t length = sizeof protocol;
    getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol, &length);
    if (protocol == IPPROTO_TCP && local_end_of(descriptor)) sockets.push_back(descriptor);
  }
  return sockets;
}

// Another thread of the program may have opened some of its own meanwhile.
std::vector<int> sockets_of_worker(std::span<const std::byte> address,
                                   const std::vector<int>& earlier) {
  std::vector<int> sockets = tcp_sockets();
  std::erase_if(sockets, [&](int socket) {
    const auto end = local_end_of(socket);
    const uint16_t port = end ? htons(end->second) : 0;
    return port == 0 || std::ranges::count(earlier, socket) != 0 ||
           std::ranges::search(address, bytes_of(port)).empty();
  });
  return sockets;
}

}  // namespace pgas::ucx
