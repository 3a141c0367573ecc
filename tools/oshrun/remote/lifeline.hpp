// An idle TCP connection from each PeWrapper to the oshrun that the user started. Its keepalive
// tells both ends of a host that has gone silent, even before shmem_init and after shmem_finalize,
// when the PEs have no connections. A job whose PeWrappers cannot connect runs all the same.
#pragma once

#include <poll.h>

#include <map>
#include <string>
#include <vector>

#include "core/os/file.hpp"
#include "oshrun/cli/hosts.hpp"

namespace pgas::oshrun {

// The side of the oshrun that the user started.
class Lifelines {
 public:
  struct News {
    int pe;
    std::string host;
    bool lost;  // If false, the PeWrapper has ended.
  };

  // Listens only on the address that leads to `hosts`, and not at all if every PE is on this host.
  explicit Lifelines(const std::vector<Host>& hosts);

  // What a PeWrapper needs in order to connect: an address, a port and a secret.
  const std::string& contact() const noexcept { return contact_; }

  // Never waits.
  std::vector<News> poll();

 private:
  struct Line {
    File socket;
    std::string greeting;
  };

  void accept_all();
  void watch(const File& socket) const;

  File events_;
  File listener_;
  std::string secret_;
  std::string contact_ = "none";
  std::map<int, Line> lines_;
};

// A PeWrapper's side.
class Lifeline {
 public:
  // Starts to connect, and does not wait.
  Lifeline(const std::string& contact, int pe);

  pollfd event() const noexcept;
  // Call this when poll() reports event(). Returns whether oshrun's host has gone silent.
  bool is_lost();

  // Waits until oshrun's host has shown that it can still be reached. Returns false if it cannot.
  bool confirm();

 private:
  File socket_;
  std::string greeting_;  // Empty once it has been sent.
};

}  // namespace pgas::oshrun
