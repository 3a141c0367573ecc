#include "net/tcp/accept_filter.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#include "core/error.hpp"
#include "core/os/imports.hpp"

namespace pgas {
namespace {

// Never destroyed, as the library's thread may accept while the process exits.
struct Rule {
  static Rule& instance() {
    static auto& only = *new Rule;
    return only;
  }

  std::mutex mutex;
  std::optional<AddressSet> hosts;            // With none, all may come.
  std::optional<std::vector<int>> listeners;  // With none, it covers them all.
  std::atomic<int> shortage = 0;              // An errno.
};

bool admits(int listener, int connection) noexcept {
  Rule& rule = Rule::instance();
  const std::lock_guard lock(rule.mutex);
  if (!rule.hosts || (rule.listeners && std::ranges::count(*rule.listeners, listener) == 0)) {
    return true;
  }
  const std::optional<IpAddress> peer = remote_end_of(connection);
  return peer && rule.hosts->holds(*peer);
}

// The listeners do not block, so this ends with EAGAIN once no connection waits.
int accept_admitted(int listener, sockaddr* peer, socklen_t* length) noexcept {
  while (true) {
    const int connection = accept(listener, peer, length);
    if (connection < 0 && (errno == EMFILE || errno == ENFILE)) Rule::instance().shortage = errno;
    if (connection < 0 || admits(listener, connection)) return connection;
    close(connection);
  }
}

}  // namespace

AcceptFilter::AcceptFilter(const AddressSet& hosts, std::string_view library) {
  if (!redirect_import(library, "accept", reinterpret_cast<void*>(accept_admitted))) {
    throw Error("cannot keep other hosts off this PE's TCP ports, as no {} calls accept()",
                library);
  }
  Rule& rule = Rule::instance();
  const std::lock_guard lock(rule.mutex);
  rule.hosts = hosts;
  rule.listeners.reset();
  rule.shortage = 0;
}

AcceptFilter::~AcceptFilter() {
  Rule& rule = Rule::instance();
  const std::lock_guard lock(rule.mutex);
  rule.hosts.reset();
}

void AcceptFilter::narrow_to(std::vector<int> listeners) {
  Rule& rule = Rule::instance();
  const std::lock_guard lock(rule.mutex);
  rule.listeners = std::move(listeners);
}

void AcceptFilter::check() const {
  if (const int shortage = Rule::instance().shortage; shortage != 0) {
    throw Error("cannot accept a connection: {}", describe_errno(shortage));
  }
}

}  // namespace pgas
