#include "net/ofi/sentinels.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <array>

#include "core/config/values.hpp"
#include "net/tcp/sockets.hpp"

namespace pgas::ofi {
namespace {

constexpr int kSynRetries = 3;  // They take 15 s.
constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

File open_socket(const IpAddress& address) {
  File opened = File::adopt(
      socket(address.is_v4() ? AF_INET : AF_INET6, SOCK_STREAM | kSocketFlags, 0), "open a socket");
  keep_alive(opened.get(), kIdleSeconds, kProbes);  // Those that a listener accepts inherit this.
  return opened;
}

bool listen_at(const File& socket, const IpAddress& own, int port) {
  const sockaddr_storage end = own.with_port(static_cast<uint16_t>(port));
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&end), sizeof end) == 0 &&
         listen(socket.get(), SOMAXCONN) == 0;
}

// A firewall may leave open only the ports that the provider has been told to use.
File open_listener(const IpAddress& own) {
  const int last = number_in("FI_TCP_PORT_HIGH_RANGE").value_or(0);
  int port = last > 0 ? number_in("FI_TCP_PORT_LOW_RANGE").value_or(0) : 0;
  for (;; ++port) {
    File listener = open_socket(own);
    if (listen_at(listener, own, port)) return listener;
    if (errno == EADDRINUSE && port < last) continue;
    throw_errno(fmt::format("listen at {}{}", own.text(),
                            last > 0 ? " (raise FI_TCP_PORT_HIGH_RANGE)" : ""));
  }
}

}  // namespace

Sentinels::Sentinels(const IpAddress& own, const AddressSet& hosts)
    : hosts_(hosts),
      epoll_(File::adopt(epoll_create1(EPOLL_CLOEXEC), "watch the peers")),
      listener_(open_listener(own)) {
  monitor(listener_, EPOLL_CTL_ADD, EPOLLIN);
}

void Sentinels::watch(int pe, const IpAddress& address, uint16_t port) {
  if (!watched_.insert(pe).second) return;
  File socket = open_socket(address);
  setsockopt(socket.get(), IPPROTO_TCP, TCP_SYNCNT, &kSynRetries, sizeof kSynRetries);
  const sockaddr_storage end = address.with_port(port);
  if (connect(socket.get(), reinterpret_cast<const sockaddr*>(&end), sizeof end) != 0 &&
      errno != EINPROGRESS) {
    throw Error("{}", describe_loss(pe, describe_errno(errno)));
  }
  add(std::move(socket), pe);
}

// No PE sends anything, so whatever makes it readable is its end.
void Sentinels::add(File socket, int pe) {
  monitor(socket, EPOLL_CTL_ADD, EPOLLIN);
  const int descriptor = socket.get();
  sentinels_.emplace(descriptor, Sentinel{std::move(socket), pe});
}

void Sentinels::monitor(const File& socket, int operation, uint32_t events) const {
  epoll_event event{events, {.fd = socket.get()}};
  checked(epoll_ctl(descriptor(), operation, socket.get(), &event), "watch a peer");
}

void Sentinels::check() {
  for (epoll_event event{}; epoll_wait(descriptor(), &event, 1, 0) == 1;) {
    if (event.data.fd == listener_.get()) return accept_all();
    const auto ended = sentinels_.extract(int{event.data.fd});
    const auto& [socket, pe] = ended.mapped();
    monitor(socket, EPOLL_CTL_DEL, 0);  // Closing is not enough if a child has a copy.
    if (pe == kUnknownPe) continue;
    int error = 0;
    socklen_t length = sizeof error;
    getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &length);
    throw Error("{}", describe_loss(pe, describe_errno(error != 0 ? error : ECONNRESET)));
  }
}

void Sentinels::accept_all() {
  while (true) {
    const int accepted = accept4(listener_.get(), nullptr, nullptr, kSocketFlags);
    if (accepted < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return;
    File socket = File::adopt(accepted, "accept a connection");
    const std::optional<IpAddress> caller = remote_end_of(socket.get());
    if (caller && hosts_.holds(*caller)) add(std::move(socket), kUnknownPe);
  }
}

}  // namespace pgas::ofi
