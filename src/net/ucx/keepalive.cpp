#include "net/ucx/keepalive.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <filesystem>

#include "core/error.hpp"

namespace pgas::ucx {
namespace {

bool has_option(int descriptor, int option, int wanted) {
  int value = 0;
  socklen_t length = sizeof value;
  return getsockopt(descriptor, SOL_SOCKET, option, &value, &length) == 0 && value == wanted;
}

void set_option(int socket, int level, int option, int value) {
  checked(setsockopt(socket, level, option, &value, sizeof value), "turn on TCP's keepalive");
}

}  // namespace

std::set<int> tcp_listeners() {
  std::set<int> listeners;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    if (has_option(descriptor, SO_ACCEPTCONN, 1) &&
        has_option(descriptor, SO_PROTOCOL, IPPROTO_TCP)) {
      listeners.insert(descriptor);
    }
  }
  return listeners;
}

void keep_alive(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, kIdleSeconds);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, kSecondsBetweenProbes);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, kProbes);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
}

}  // namespace pgas::ucx
