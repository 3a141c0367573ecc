#include "oshrun/remote/lifeline.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <sstream>

#include "core/error.hpp"
#include "core/os/ip.hpp"
#include "oshrun/local/spawn.hpp"

namespace pgas::oshrun {
namespace {

// In all, a little longer than the timeout of the PEs' own connections, whose error says more.
constexpr int kIdleSeconds = 2;
constexpr int kProbes = 13;

constexpr size_t kLongestGreeting = 256;
constexpr int kInputLine = -1;  // In a greeting, in place of a PE.

// Unlike a reset, these errors mean that the peer's host has not answered.
bool is_silence(int error) {
  return error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH;
}

File watched_socket(const sockaddr_storage& address) {
  File made = File::adopt(socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                          "create a socket");
  keep_alive(made.get(), kIdleSeconds, kProbes);
  const int milliseconds = 1000 * (kIdleSeconds + kProbes);
  setsockopt(made.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
  return made;
}

// A PE may leave its input unread for any length of time.
File for_input(File socket) {
  const int never = 0;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &never, sizeof never);
  fcntl(socket.get(), F_SETFL, 0);
  return socket;
}

// If only ssh can resolve the other host's name, we fall back on the address of our own name.
std::optional<IpAddress> own_address_towards(const std::vector<Host>& hosts) {
  const auto other = std::ranges::find_if_not(hosts, is_this_host, &Host::name);
  if (other == hosts.end()) return std::nullopt;
  const auto theirs = IpAddress::resolve(other->name);
  return theirs ? source_towards(*theirs) : IpAddress::resolve(this_host());
}

}  // namespace

Lifelines::Lifelines(const std::vector<Host>& hosts, bool to_carry)
    : events_(File::adopt(epoll_create1(EPOLL_CLOEXEC), "watch the hosts")) {
  const bool on_loopback = to_carry && std::ranges::all_of(hosts, is_this_host, &Host::name);
  const auto own = on_loopback ? IpAddress::resolve("127.0.0.1") : own_address_towards(hosts);
  if (!own || own->is_loopback() != on_loopback) return;
  const sockaddr_storage address = own->with_port(0);
  listener_ = watched_socket(address);
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return;
  checked(listen(listener_.get(), SOMAXCONN), "listen for the hosts");
  watch(listener_);
  uint64_t secret = 0;
  checked(getentropy(&secret, sizeof secret), "draw a secret");
  secret_ = fmt::format("{:x}", secret);
  contact_ =
      fmt::format("{},{},{}", own->text(), local_end_of(listener_.get()).value().second, secret_);
}

void Lifelines::watch(const File& socket) const {
  epoll_event event{EPOLLIN, {.fd = socket.get()}};
  epoll_ctl(events_.get(), EPOLL_CTL_ADD, socket.get(), &event);
}

void Lifelines::accept_all() {
  while (File socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    watch(socket);
    const int descriptor = socket.get();
    lines_[descriptor].socket = std::move(socket);
  }
}

std::vector<Lifelines::News> Lifelines::poll() {
  std::vector<epoll_event> events(lines_.size() + 1);
  const int ready = epoll_wait(events_.get(), events.data(), static_cast<int>(events.size()), 0);
  events.resize(static_cast<size_t>(std::max(ready, 0)));
  std::vector<News> all;
  for (const epoll_event& event : events) {
    const int socket = event.data.fd;
    if (socket == listener_.get()) {
      accept_all();
      continue;
    }
    Line& line = lines_[socket];
    errno = 0;
    if (read_more(socket, line.received)) {
      line.peer ? read_answer(line) : read_greeting(line);
      if (line.socket && (line.peer || line.received.size() <= kLongestGreeting)) continue;
    } else if (errno == EAGAIN) {
      continue;
    } else if (line.peer) {
      line.peer->lost = is_silence(errno);
      all.push_back(*line.peer);
    }
    lines_.erase(socket);
  }
  return all;
}

void Lifelines::read_greeting(Line& line) {
  if (!line.received.ends_with('\n')) return;
  News peer{.pe = 0, .host = {}, .lost = false};
  std::string secret;
  if (!(std::istringstream(line.received) >> secret >> peer.pe >> peer.host) || secret != secret_)
    return;
  if (peer.pe == kInputLine) {
    epoll_ctl(events_.get(), EPOLL_CTL_DEL, line.socket.get(), nullptr);
    input_line_ = for_input(std::move(line.socket));
  } else {
    line.peer = peer;
    line.received.clear();
    send(line.socket.get(), signals_.data(), signals_.size(), MSG_NOSIGNAL);
  }
}

void Lifelines::read_answer(Line& line) {
  if (line.received.size() < sizeof(WaitState)) return;
  line.received.copy(reinterpret_cast<char*>(&answers_[line.peer->pe]), sizeof(WaitState));
  line.received.clear();
}

bool Lifelines::have_all_answered() const {
  return std::ranges::all_of(lines_, [&](const auto& entry) {
    return !entry.second.peer || answers_.contains(entry.second.peer->pe);
  });
}

void Lifelines::send_signal(int signal) {
  signals_ += static_cast<char>(signal);
  for (const auto& [socket, line] : lines_) {
    if (line.peer) send(socket, &signals_.back(), 1, MSG_NOSIGNAL);
  }
}

Lifeline::Lifeline(const std::string& contact, int pe) {
  const std::vector<std::string_view> parts = split(contact, ',');
  const auto own = parts.size() == 3 ? IpAddress::resolve(std::string(parts[0])) : std::nullopt;
  if (!own) return;
  const auto port = static_cast<uint16_t>(std::stoi(std::string(parts[1])));
  const sockaddr_storage address = own->with_port(port);
  socket_ = watched_socket(address);
  greeting_ = fmt::format("{} {} {}\n", parts[2], pe, this_host());
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
      errno != EINPROGRESS) {
    socket_ = File();
  }
}

File Lifeline::connect_for_input(const std::string& contact) {
  Lifeline line(contact, kInputLine);
  while (line.socket_ && !line.greeting_.empty()) {
    if (pollfd connected = line.event(); ::poll(&connected, 1, -1) > 0) line.is_lost();
  }
  return line.socket_ ? for_input(std::move(line.socket_)) : File();
}

pollfd Lifeline::event() const noexcept {
  return {socket_.get(), static_cast<short>(greeting_.empty() ? POLLIN : POLLOUT), 0};
}

bool Lifeline::is_lost() {
  int error = 0;
  socklen_t length = sizeof error;
  getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &length);
  const std::string greeting = std::exchange(greeting_, {});
  if (!greeting.empty() && error == 0) {
    send(socket_.get(), greeting.data(), greeting.size(), MSG_NOSIGNAL);
    return false;
  }
  if (error == 0 && read_more(socket_.get(), signals_)) return false;
  socket_ = File();
  return greeting.empty() && is_silence(error);
}

void Lifeline::answer(const WaitState& state) const {
  send(socket_.get(), &state, sizeof state, MSG_NOSIGNAL);
}

// The remote kernel acknowledges our FIN, even if oshrun itself is stopped.
bool Lifeline::confirm() {
  if (!socket_ || !greeting_.empty()) return true;
  shutdown(socket_.get(), SHUT_WR);
  for (int unacknowledged = 1;
       ioctl(socket_.get(), SIOCOUTQ, &unacknowledged) == 0 && unacknowledged > 0;) {
    if (pollfd closed = event(); ::poll(&closed, 1, 2) > 0 && is_lost()) return false;
  }
  return true;
}

}  // namespace pgas::oshrun
