#include "shm/file_exchange.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <thread>

#include "core/error.hpp"

namespace pgas::shm {
namespace {

constexpr socklen_t kNameStart = offsetof(sockaddr_un, sun_path);
constexpr std::chrono::seconds kTimeToHearOfAnExit{2};
constexpr int kRetryMilliseconds = 1;

// The buffers for sendmsg and recvmsg, with room for kMaxFiles descriptors.
struct Datagram {
  Datagram() = default;
  Datagram(const Datagram&) = delete;
  Datagram& operator=(const Datagram&) = delete;

  struct {
    std::array<uint64_t, 2> secret;
    int64_t pe;
  } body{};
  iovec part{&body, sizeof body};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(FileExchange::kMaxFiles * sizeof(int))> control{};
  msghdr message{nullptr, 0, &part, 1, control.data(), control.size(), 0};
};

std::vector<File> files_in(msghdr& message) {
  std::vector<File> files;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return files;
  for (size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header) + at, sizeof descriptor);
    files.emplace_back(descriptor);
  }
  return files;
}

}  // namespace

FileExchange::FileExchange()
    : socket_(File::adopt(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                          "create a Unix socket")) {
  // Given no name, the kernel picks an unused one in the abstract namespace.
  sockaddr_un name{AF_UNIX, {}};
  socklen_t length = sizeof name;
  auto* generic = reinterpret_cast<sockaddr*>(&name);
  checked(bind(socket_.get(), generic, kNameStart), "name a Unix socket");
  checked(getsockname(socket_.get(), generic, &length), "read a Unix socket's name");
  address_.name_length = length - kNameStart;
  std::memcpy(address_.name.data(), name.sun_path, address_.name.size());
  checked(getentropy(&address_.secret, sizeof address_.secret), "draw a secret");
}

void FileExchange::swap(int pe, std::span<const int> files, std::span<const Address> others,
                        const Receiver& receive) const {
  // Socket queues are short, so two PEs that sent without receiving could deadlock.
  for (size_t sent = 0, received = 0; sent < others.size() || received < others.size();) {
    const size_t before = sent + received;
    if (sent < others.size() && try_send(pe, files, others[sent])) ++sent;
    if (try_receive(receive)) ++received;
    if (sent + received == before) {
      pollfd readable{socket_.get(), POLLIN, 0};
      poll(&readable, 1, sent < others.size() ? kRetryMilliseconds : -1);
    }
  }
}

bool FileExchange::try_send(int pe, std::span<const int> files, const Address& to) const {
  sockaddr_un name{AF_UNIX, {}};
  std::memcpy(name.sun_path, to.name.data(), to.name.size());
  Datagram datagram;
  datagram.body = {to.secret, pe};
  datagram.message.msg_name = &name;
  datagram.message.msg_namelen = kNameStart + to.name_length;
  cmsghdr* header = CMSG_FIRSTHDR(&datagram.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(files.size_bytes());
  std::memcpy(CMSG_DATA(header), files.data(), files.size_bytes());

  if (sendmsg(socket_.get(), &datagram.message, 0) >= 0) return true;
  if (errno == EAGAIN || errno == ETOOMANYREFS) return false;
  // The peer has probably left because the job is ending, so let the real cause come first.
  if (errno == ECONNREFUSED) {
    std::this_thread::sleep_for(kTimeToHearOfAnExit);
    errno = ECONNREFUSED;
  }
  throw_errno("hand shared memory to another PE of this host");
}

bool FileExchange::try_receive(const Receiver& receive) const {
  Datagram datagram;
  const ssize_t length = recvmsg(socket_.get(), &datagram.message, MSG_CMSG_CLOEXEC);
  if (length < 0 && errno == EAGAIN) return false;
  checked(length, "receive another PE's shared memory");
  std::vector<File> files = files_in(datagram.message);
  if (length != sizeof datagram.body || datagram.body.secret != address_.secret) return false;
  if ((datagram.message.msg_flags & MSG_CTRUNC) != 0) {
    throw Error("cannot receive another PE's shared memory: {}", describe_errno(EMFILE));
  }
  receive(static_cast<int>(datagram.body.pe), std::move(files));
  return true;
}

}  // namespace pgas::shm
