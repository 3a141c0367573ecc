// The socket of PMI-1's wire protocol, on which each request and each reply is one line.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "bootstrap/launcher_client.hpp"
#include "core/os/file.hpp"
#include "core/os/thread.hpp"

namespace pgas::pmi {

// The value of `name` in a line such as "cmd=get_result rc=0 value=7". Empty if it is not there.
std::string_view field_of(std::string_view line, std::string_view name);

// Returns false if the peer has gone. Unlike write(), this raises no SIGPIPE.
bool send_line(const File& socket, std::string_view line);

class LineReader {
 public:
  explicit LineReader(const File& socket) noexcept : socket_(socket) {}

  // Waits for a line, and drops its newline. Returns nothing once the peer has gone.
  std::optional<std::string> next();

 private:
  const File& socket_;
  std::string pending_;
};

// Lets threads share the socket. One may ask while another waits in a barrier: a peer that has yet
// to reach the barrier may be waiting for this PE, which must look up its address to answer.
class Connection {
 public:
  // Without `time_to_reply`, ask() waits for as long as the launcher keeps the socket open.
  Connection(File socket, std::optional<std::chrono::seconds> time_to_reply);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // From now on `on_failure` learns if the launcher hangs up while no call is waiting for it.
  void watch(LauncherClient::FailureHandler on_failure);

  // These return the reply, or throw if the launcher has gone.
  std::string ask(std::string_view request);
  std::string barrier(std::string_view request);

  // For a request that has no reply.
  void tell(std::string_view request);

 private:
  void send(std::string_view request);
  void read_replies();
  std::string take(std::optional<std::string>& reply);

  File socket_;
  std::optional<std::chrono::seconds> time_to_reply_;
  std::mutex asking_;  // Held from a request to its reply, and while any other line is sent.
  std::mutex in_barrier_;

  std::mutex mutex_;
  std::condition_variable news_;
  std::optional<std::string> reply_;
  std::optional<std::string> barrier_reply_;
  int waiting_calls_ = 0;
  bool closed_ = false;
  LauncherClient::FailureHandler on_failure_;

  Thread reader_;
};

}  // namespace pgas::pmi
