// Apart from ip.cpp, so that static/resolver.cpp can take its place.
#include <netdb.h>

#include <memory>

#include "core/destroyer.hpp"
#include "core/os/ip.hpp"

namespace pgas {

std::optional<IpAddress> IpAddress::resolve(const std::string& name) {
  addrinfo* first = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, nullptr, &first) != 0) return std::nullopt;
  const std::unique_ptr<addrinfo, Destroyer<freeaddrinfo>> owner(first);
  const addrinfo* chosen = first;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  return of((chosen != nullptr ? chosen : first)->ai_addr);
}

}  // namespace pgas
