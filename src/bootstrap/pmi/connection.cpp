#include "bootstrap/pmi/connection.hpp"

#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "bootstrap/time_limit.hpp"
#include "core/error.hpp"

namespace pgas::pmi {
namespace {

// The launcher may have made the socket non-blocking.
bool may_retry(const File& socket, short event) {
  if (errno != EINTR && errno != EAGAIN) return false;
  pollfd ready{socket.get(), event, 0};
  poll(&ready, 1, -1);
  return true;
}

}  // namespace

std::string_view field_of(std::string_view line, std::string_view name) {
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find_first_of(" \n"));
    if (word.starts_with(name) && word.substr(name.size()).starts_with('=')) {
      return word.substr(name.size() + 1);
    }
    line.remove_prefix(std::min(word.size() + 1, line.size()));
  }
  return "";
}

bool send_line(const File& socket, std::string_view line) {
  const std::string whole = fmt::format("{}\n", line);
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = send(socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && !may_retry(socket, POLLOUT)) return false;
    if (sent > 0) rest.remove_prefix(static_cast<size_t>(sent));
  }
  return true;
}

std::optional<std::string> LineReader::next() {
  while (pending_.find('\n') == std::string::npos) {
    std::array<char, 2048> buffer;
    const ssize_t length = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (length == 0 || (length < 0 && !may_retry(socket_, POLLIN))) return std::nullopt;
    if (length > 0) pending_.append(buffer.data(), static_cast<size_t>(length));
  }
  std::string line = pending_.substr(0, pending_.find('\n'));
  pending_.erase(0, line.size() + 1);
  return line;
}

Connection::Connection(File socket, std::optional<std::chrono::seconds> time_to_reply)
    : socket_(std::move(socket)),
      time_to_reply_(time_to_reply),
      reader_(start_thread("pgas/pmi", [this] { read_replies(); })) {}

// Only the reading side is shut, as Hydra kills the job before our error is out if we hang up.
Connection::~Connection() {
  watch(nullptr);
  shutdown(socket_.get(), SHUT_RD);
}

void Connection::watch(LauncherClient::FailureHandler on_failure) {
  const std::lock_guard lock(mutex_);
  on_failure_ = std::move(on_failure);
}

std::string Connection::ask(std::string_view request) {
  const std::lock_guard one_at_a_time(asking_);
  send(request);
  std::unique_lock lock(mutex_);
  ++waiting_calls_;
  const auto has_news = [&] { return reply_ || closed_; };
  if (time_to_reply_) {
    wait_in_slices(*time_to_reply_,
                   [&](auto slice) { return news_.wait_for(lock, slice, has_news); });
  } else {
    news_.wait(lock, has_news);
  }
  --waiting_calls_;
  if (!has_news()) {
    throw Error("the launcher has not answered PMI's {:?} in {} s", field_of(request, "cmd"),
                time_to_reply_.value().count());
  }
  return take(reply_);
}

std::string Connection::barrier(std::string_view request) {
  const std::lock_guard one_at_a_time(in_barrier_);
  tell(request);
  std::unique_lock lock(mutex_);
  ++waiting_calls_;
  news_.wait(lock, [&] { return barrier_reply_ || closed_; });
  --waiting_calls_;
  return take(barrier_reply_);
}

void Connection::tell(std::string_view request) {
  const std::lock_guard one_at_a_time(asking_);
  send(request);
}

// Slurm drops all but the first line of what one read() gives it, so let it read a barrier first.
void Connection::send(std::string_view request) {
  for (int unread = 0; ioctl(socket_.get(), SIOCOUTQ, &unread) == 0 && unread > 0;) {
    if (pollfd closed{socket_.get(), 0, 0}; poll(&closed, 1, 1) > 0) break;
  }
  send_line(socket_, request);  // If this fails, so does the reader.
}

void Connection::read_replies() {
  for (LineReader reader(socket_); const auto line = reader.next();) {
    const std::lock_guard lock(mutex_);
    (field_of(*line, "cmd") == "barrier_out" ? barrier_reply_ : reply_) = *line;
    news_.notify_all();
  }
  const std::lock_guard lock(mutex_);
  closed_ = true;
  news_.notify_all();
  if (on_failure_ && waiting_calls_ == 0) on_failure_(kLauncherHasGone);
}

std::string Connection::take(std::optional<std::string>& reply) {
  if (!reply) throw Error("the launcher has closed its PMI connection");
  return *std::exchange(reply, std::nullopt);
}

}  // namespace pgas::pmi
