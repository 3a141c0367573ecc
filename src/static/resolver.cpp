// The C library's resolver loads modules, and the linker warns of that. A job on one host only has
// to find its launcher, which is on this host.
#include <arpa/inet.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "core/os/ip.hpp"

namespace pgas {

std::optional<IpAddress> IpAddress::resolve(const std::string& name) {
  std::array<char, HOST_NAME_MAX + 1> own_name{};
  gethostname(own_name.data(), own_name.size());
  const bool is_own = name == own_name.data() || name == "localhost";
  for (const std::string& text : {name, "::ffff:" + (is_own ? "127.0.0.1" : name)}) {
    if (IpAddress address; inet_pton(AF_INET6, text.c_str(), &address.bytes) == 1) return address;
  }
  return std::nullopt;
}

}  // namespace pgas
