#include "bootstrap/pmi/mpi_relay.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "bootstrap/pmi/client.hpp"
#include "bootstrap/pmi/protocol.hpp"
#include "core/config/values.hpp"
#include "core/config/variable.hpp"
#include "core/error.hpp"
#include "core/os/mpi.hpp"

namespace pgas::pmi {
namespace {

// Long enough for the other PEs to learn of a global exit, and so to halt their relays.
constexpr std::chrono::milliseconds kTimeToHalt{500};

}  // namespace

MpiRelay::MpiRelay(Connection& launcher, const Endpoint& endpoint, Config config)
    : launcher_(launcher),
      config_(std::move(config)),
      mpi_is_loaded_(mpi::is_loaded()),
      mpi_is_running_(config_.mpi_has_joined) {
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
  thread_ = start_thread("pgas/pmi", [this] {
    try {
      for (LineReader reader(socket_); const auto request = reader.next();) serve(*request);
    } catch (const std::exception& error) {
      config_.on_failure(fmt::format("MPI's request to the launcher: {}", error.what()));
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
    mpi_is_running_ = true;
    send_line(socket_, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0");
  } else if (command == "finalize") {
    mpi_is_running_ = false;
    send_line(socket_, "cmd=finalize_ack rc=0");
  } else if (command == "abort") {
    const int status = parse_integer(field_of(request, "exitcode")).value_or(EXIT_FAILURE);
    if (!abort_through(config_.wrapper, status)) launcher_.tell(request);
  } else if (command == "barrier_in") {
    relay_barrier(request);
  } else {
    send_line(socket_, launcher_.ask(request));
  }
}

void MpiRelay::relay_barrier(const std::string& request) {
  if (int idle = 0; !barrier_.compare_exchange_strong(idle, kEntered)) return;
  const std::string reply = launcher_.barrier(request);
  if (int entered = kEntered; barrier_.compare_exchange_strong(entered, 0)) {
    send_line(socket_, reply);
  } else {
    barrier_ |= kPassed;
    barrier_.notify_all();
  }
}

bool MpiRelay::serves_as_last_barrier() {
  const int state = barrier_;
  if (state == kHalted && mpi_is_loaded_) std::this_thread::sleep_for(kTimeToHalt);
  if ((state & kHalted) == 0 || (state & kEntered) == 0) return false;
  barrier_.wait(kHalted | kEntered);
  return true;
}

}  // namespace pgas::pmi
