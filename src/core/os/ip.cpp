#include "core/os/ip.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "core/destroyer.hpp"
#include "core/error.hpp"
#include "core/os/file.hpp"

namespace pgas {
namespace {

constexpr IpAddress kNoV4Address{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};
constexpr size_t kV4Offset = IpAddress::kBitsBeforeV4 / 8;

}  // namespace

std::optional<IpAddress> IpAddress::of(const sockaddr* address) noexcept {
  IpAddress ip = kNoV4Address;
  if (address != nullptr && address->sa_family == AF_INET) {
    std::memcpy(&ip.bytes[kV4Offset], &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, 4);
  } else if (address != nullptr && address->sa_family == AF_INET6) {
    std::memcpy(&ip.bytes, &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr, kBits / 8);
  } else {
    return std::nullopt;
  }
  return ip;
}

bool IpAddress::is_v4() const noexcept {
  return bits_in_common_with(kNoV4Address) >= kBitsBeforeV4;
}

bool IpAddress::is_loopback() const noexcept {
  if (is_v4()) return bytes[kV4Offset] == IN_LOOPBACKNET;
  return std::memcmp(&bytes, &in6addr_loopback, sizeof bytes) == 0;
}

int IpAddress::bits_in_common_with(const IpAddress& other) const noexcept {
  const auto [ours, theirs] = std::ranges::mismatch(bytes, other.bytes);
  if (ours == bytes.end()) return kBits;
  return 8 * static_cast<int>(ours - bytes.begin()) +
         std::countl_zero(static_cast<uint8_t>(*ours ^ *theirs));
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? kV4Offset : 0], text.data(),
                   text.size());
}

sockaddr_storage IpAddress::with_port(uint16_t port) const noexcept {
  sockaddr_storage storage{};
  if (is_v4()) {
    sockaddr_in address{AF_INET, htons(port), {}, {}};
    std::memcpy(&address.sin_addr, &bytes[kV4Offset], sizeof address.sin_addr);
    std::memcpy(&storage, &address, sizeof address);
  } else {
    const sockaddr_in6 address{AF_INET6, htons(port), 0, std::bit_cast<in6_addr>(bytes), 0};
    std::memcpy(&storage, &address, sizeof address);
  }
  return storage;
}

std::vector<InterfaceAddress> interface_addresses() {
  constexpr IpPrefix kLinkLocal{{{0xfe, 0x80}}, 10};
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "list this host's addresses");
  const std::unique_ptr<ifaddrs, Destroyer<freeifaddrs>> owner(first);
  std::vector<InterfaceAddress> found;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const auto address = IpAddress::of(entry->ifa_addr);
    const auto mask = IpAddress::of(entry->ifa_netmask);
    if (!address || !mask || (entry->ifa_flags & IFF_UP) == 0 || kLinkLocal.holds(*address))
      continue;
    int bits = address->is_v4() ? IpAddress::kBitsBeforeV4 : 0;
    for (size_t at = static_cast<size_t>(bits) / 8; at < mask->bytes.size(); ++at) {
      bits += std::popcount(mask->bytes[at]);
    }
    const std::string_view label = entry->ifa_name;  // An alias is "eth0:1".
    found.push_back({std::string(label.substr(0, label.find(':'))), {*address, bits}});
  }
  return found;
}

bool is_own_address(const IpAddress& address) {
  return address.is_loopback() ||
         std::ranges::any_of(interface_addresses(), [&](const InterfaceAddress& own) {
           return own.subnet.address == address;
         });
}

std::optional<IpAddress> source_towards(const IpAddress& destination) {
  constexpr uint16_t kAnyPort = 9;
  const sockaddr_storage to = destination.with_port(kAnyPort);
  const File probe(socket(to.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to) != 0) {
    return std::nullopt;
  }
  const auto from = local_end_of(probe.get());
  return from ? std::optional(from->first) : std::nullopt;
}

std::optional<std::pair<IpAddress, uint16_t>> local_end_of(int socket) noexcept {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  sockaddr_in6 end{};
  socklen_t length = sizeof end;
  auto* generic = reinterpret_cast<sockaddr*>(&end);
  const auto address =
      getsockname(socket, generic, &length) == 0 ? IpAddress::of(generic) : std::nullopt;
  return address ? std::optional(std::pair(*address, ntohs(end.sin6_port))) : std::nullopt;
}

std::optional<IpAddress> remote_end_of(int socket) noexcept {
  sockaddr_in6 end{};
  socklen_t length = sizeof end;
  auto* generic = reinterpret_cast<sockaddr*>(&end);
  return getpeername(socket, generic, &length) == 0 ? IpAddress::of(generic) : std::nullopt;
}

void keep_alive(int socket, int idle_seconds, int probes) {
  const auto set = [&](int level, int option, int value) {
    checked(setsockopt(socket, level, option, &value, sizeof value), "turn on TCP's keepalive");
  };
  set(IPPROTO_TCP, TCP_KEEPIDLE, idle_seconds);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set(IPPROTO_TCP, TCP_KEEPCNT, probes);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
}

}  // namespace pgas
