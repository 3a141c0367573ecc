#include "net/ucx/sockets.hpp"

#include <linux/filter.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace pgas::ucx {
namespace {

constexpr int kWordBits = 32;

// Accepts the packet if its source is within `prefix`, and otherwise goes on to what follows.
std::vector<sock_filter> test_for(const IpPrefix& prefix, bool v4) {
  const int first_bit = v4 ? IpAddress::kBitsBeforeV4 : 0;
  const int source =
      SKF_NET_OFF + static_cast<int>(v4 ? offsetof(iphdr, saddr) : offsetof(ip6_hdr, ip6_src));
  std::vector<sock_filter> test{BPF_STMT(BPF_RET | BPF_K, UINT32_MAX)};
  for (int bit = first_bit; bit < prefix.bits; bit += kWordBits) {
    uint32_t word = 0;
    std::memcpy(&word, &prefix.address.bytes[static_cast<size_t>(bit) / 8], sizeof word);
    const uint32_t mask = UINT32_MAX << std::max(0, bit + kWordBits - prefix.bits);
    const auto offset = static_cast<uint32_t>(source + (bit - first_bit) / 8);
    const auto rest = static_cast<uint8_t>(test.size());
    test.insert(test.begin(), {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
                               BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
                               BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl(word) & mask, 0, rest)});
  }
  return test;
}

}  // namespace

std::vector<int> tcp_sockets() {
  std::vector<int> sockets;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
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

void admit_only(int socket, const AddressSet& hosts) {
  const bool v4 = local_end_of(socket).value().first.is_v4();
  std::vector<sock_filter> program;
  for (const IpPrefix& prefix : hosts.prefixes()) {
    if (prefix.address.is_v4() == v4)
      std::ranges::copy(test_for(prefix, v4), back_inserter(program));
  }
  program.push_back(BPF_STMT(BPF_RET | BPF_K, 0));
  sock_fprog filter;
  std::memset(&filter, 0, sizeof filter);  // Valgrind looks at its padding too.
  filter.len = static_cast<uint16_t>(program.size());
  filter.filter = program.data();
  checked(setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter),
          "keep other hosts off UCX's TCP port (check net.core.optmem_max with sysctl)");
}

}  // namespace pgas::ucx
