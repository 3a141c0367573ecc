#include "bootstrap/pmi/endpoint.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "bootstrap/pmi/connection.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "core/os/ancestors.hpp"
#include "core/os/ip.hpp"
#include "core/os/mpi.hpp"

namespace pgas::pmi {
namespace {

int required_number(const char* variable) {
  const std::optional<int> number = number_in(variable);
  if (!number) throw Error("the launcher offers PMI, but has not set {} to a number", variable);
  return *number;
}

// The process that has made a socket pair. It is 0 outside our PID namespace, or for TCP.
std::optional<pid_t> maker_of(int socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) return std::nullopt;
  return peer.pid;
}

// A wrapper may have closed the descriptor, and the program may have reused its number.
bool is_the_launchers(int descriptor) {
  const std::optional<pid_t> maker = maker_of(descriptor);
  return maker == 0 || Endpoint::is_inherited();
}

// Takes the descriptor from the nearest wrapper that has kept it.
File borrow_from_a_wrapper(int descriptor) {
  const std::vector<Ancestor> above = ancestors();
  for (const Ancestor& ancestor : above) {
    const File process = open_process(ancestor.pid);
    File copy(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), descriptor, 0)));
    const std::optional<pid_t> maker = maker_of(copy.get());
    if (maker != ancestor.pid && std::ranges::count(above, maker, &Ancestor::pid) != 0) return copy;
  }
  throw Error(
      "the launcher's descriptor {} (PMI_FD) has been closed; let each wrapper keep it, and call "
      "shmem_init before MPI_Finalize",
      descriptor);
}

// Hydra with -pmi-port has each task connect, and then tells it the job's size and its rank.
Endpoint connect_to_port(const std::string& contact) {
  if (mpi::has_started()) {
    throw Error(
        "MPI has taken the launcher's one connection to this task; call shmem_init before "
        "MPI_Init, or start the job without -pmi-port");
  }
  const size_t colon = contact.rfind(':');
  const auto host = IpAddress::resolve(contact.substr(0, colon));
  const auto port = parse_integer(contact.substr(colon + 1));
  if (!host || !port) throw Error("PMI_PORT {:?} is not a known host and a port", contact);
  const sockaddr_storage address = host->with_port(static_cast<uint16_t>(*port));
  const std::string action = "reach the launcher at " + contact;
  File server = File::adopt(socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0), action);
  checked(connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          action);

  send_line(server, fmt::format("cmd=initack pmiid={}", required_number("PMI_ID")));
  std::string replies;
  for (LineReader reader(server); field_of(replies, "debug").empty();) {
    const std::optional<std::string> line = reader.next();
    if (!line) throw Error("the launcher at {} has refused this task", contact);
    replies += *line + "\n";
  }
  return {std::move(server), parse_integer(field_of(replies, "rank")).value_or(-1),
          parse_integer(field_of(replies, "size")).value_or(0), std::nullopt};
}

Endpoint open_descriptor() {
  const int descriptor = required_number("PMI_FD");
  Endpoint endpoint{File(), required_number("PMI_RANK"), required_number("PMI_SIZE"), descriptor};
  if (is_the_launchers(descriptor)) {
    endpoint.socket = File::adopt(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "copy PMI_FD");
  } else {
    endpoint.socket = borrow_from_a_wrapper(descriptor);
    endpoint.inherited_as.reset();
  }
  return endpoint;
}

}  // namespace

bool Endpoint::is_named() {
  return std::getenv("PMI_FD") != nullptr || std::getenv("PMI_PORT") != nullptr;
}

bool Endpoint::is_inherited() {
  const std::optional<pid_t> maker = maker_of(number_in("PMI_FD").value_or(-1));
  return maker && std::ranges::count(ancestors(), *maker, &Ancestor::pid) != 0;
}

Endpoint Endpoint::open() {
  const char* port = std::getenv("PMI_PORT");
  Endpoint endpoint =
      port != nullptr && !is_inherited() ? connect_to_port(port) : open_descriptor();
  if (endpoint.rank < 0 || endpoint.rank >= endpoint.size) {
    throw Error("the launcher calls this task {} of {}", endpoint.rank, endpoint.size);
  }
  return endpoint;
}

}  // namespace pgas::pmi
