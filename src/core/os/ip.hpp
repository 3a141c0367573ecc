// This host's IP addresses, and its routes to others.
#pragma once

#include <sys/socket.h>

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pgas {

// An IPv4 address is stored as an IPv4-mapped IPv6 address.
struct IpAddress {
  static constexpr int kBits = 128;
  static constexpr int kBitsBeforeV4 = 96;

  // Empty unless the family is AF_INET or AF_INET6.
  static std::optional<IpAddress> of(const sockaddr* address) noexcept;

  // Takes a host's name or an address, and prefers version 4. It may have to ask a name server.
  static std::optional<IpAddress> resolve(const std::string& name);

  bool is_v4() const noexcept;
  bool is_loopback() const noexcept;
  int bits_in_common_with(const IpAddress& other) const noexcept;
  std::string text() const;
  sockaddr_storage with_port(uint16_t port) const noexcept;

  auto operator<=>(const IpAddress&) const = default;

  std::array<uint8_t, kBits / 8> bytes;
};

// The addresses that start with the same `bits` as `address`.
struct IpPrefix {
  bool holds(const IpAddress& other) const noexcept {
    return address.bits_in_common_with(other) >= bits;
  }

  IpAddress address;
  int bits;
};

struct InterfaceAddress {
  std::string interface;
  IpPrefix subnet;  // subnet.address is the interface's own address.
};

// The addresses of the interfaces that are up, except link-local addresses.
std::vector<InterfaceAddress> interface_addresses();

bool is_own_address(const IpAddress& address);

// The source address that this host would use for `destination`. No packet is sent.
std::optional<IpAddress> source_towards(const IpAddress& destination);

// The address and the port that a socket is bound to.
std::optional<std::pair<IpAddress, uint16_t>> local_end_of(int socket) noexcept;

// Empty if the socket is not connected, or no longer is.
std::optional<IpAddress> remote_end_of(int socket) noexcept;

// A connection to a silent peer fails after `idle_seconds` and `probes` probes, one each second.
void keep_alive(int socket, int idle_seconds, int probes);

}  // namespace pgas
