#include "bootstrap/pmi/mpi_relay.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "bootstrap/pmi/protocol.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"

namespace pgas::pmi {

MpiRelay::MpiRelay(Connection& launcher, const Endpoint& endpoint,
                   LauncherClient::FailureHandler on_failure)
    : launcher_(launcher) {
  constexpr std::string_view kAction = "make a PMI socket for MPI";
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), kAction);
  const File for_mpi(ends[1]);
  socket_ = File::adopt(ends[0], kAction);
  if (endpoint.inherited_as) {
    checked(dup3(for_mpi.get(), *endpoint.inherited_as, O_CLOEXEC), kAction);
  } else {
    const int kept = checked(fcntl(for_mpi.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), kAction);
    export_variables({fmt::format("PMI_FD={}", kept), fmt::format("PMI_RANK={}", endpoint.rank),
                      fmt::format("PMI_SIZE={}", endpoint.size)});
  }
  thread_ = start_thread("pgas/pmi", [this, on_failure = std::move(on_failure)] {
    try {
      for (LineReader reader(socket_); const auto request = reader.next();) serve(*request);
    } catch (const std::exception& error) {
      on_failure(fmt::format("MPI's request to the launcher: {}", error.what()));
    }
  });
}

MpiRelay::~MpiRelay() { shutdown(socket_.get(), SHUT_RDWR); }

void MpiRelay::serve(const std::string& request) {
  const std::string_view command = field_of(request, "cmd");
  if (request.starts_with("mcmd=") || !spawn_request_.empty()) {
    // A spawn has many lines for each of its programs, and one reply after the last program.
    spawn_request_ += (spawn_request_.empty() ? "" : "\n") + request;
    if (request != "endcmd") return;
    const std::string whole = std::exchange(spawn_request_, {});
    if (field_of(whole, "spawnssofar") != field_of(whole, "totspawns"))
      return launcher_.tell(whole);
    send_line(socket_, launcher_.ask(whole));
  } else if (command == "init") {
    if (field_of(request, "pmi_version") != "1") throw Error("{}", kMpiSpeaksPmi2);
    send_line(socket_, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0");
  } else if (command == "finalize") {
    send_line(socket_, "cmd=finalize_ack rc=0");
  } else if (command == "abort") {
    launcher_.tell(request);
  } else {
    send_line(socket_,
              command == "barrier_in" ? launcher_.barrier(request) : launcher_.ask(request));
  }
}

}  // namespace pgas::pmi
