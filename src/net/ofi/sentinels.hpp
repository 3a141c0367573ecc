#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/error.hpp"
#include "core/os/file.hpp"
#include "net/tcp/address_set.hpp"

namespace pgas::ofi {

inline std::string describe_loss(int pe, std::string_view cause) {
  return fmt::format(
      "the connection to PE {} has failed ({}); that PE has died, or the network no longer reaches "
      "it",
      pe, cause);
}

// Notices the loss of a peer, for the providers that make connections behind our back. They answer
// FI_EAGAIN for ever, whether the peer is dead or only stopped. A sentinel is a TCP connection that
// stays idle: the peer's kernel accepts it, answers its keepalives, and closes it when the peer
// dies.
//
// Only the service thread uses this.
class Sentinels {
 public:
  // Listens at `own`, and keeps only the connections that come from `hosts`.
  Sentinels(const IpAddress& own, const AddressSet& hosts);

  uint16_t port() const { return local_end_of(listener_.get()).value().second; }

  // Does nothing if `pe` is watched already. It does not wait.
  void watch(int pe, const IpAddress& address, uint16_t port);

  // When this is readable, check() has work. That throws if a peer is lost.
  int descriptor() const noexcept { return epoll_.get(); }
  void check();

 private:
  static constexpr int kUnknownPe = -1;

  struct Sentinel {
    File socket;
    int pe;  // The one that it watches. For one that watches us, kUnknownPe.
  };

  void add(File socket, int pe);
  void monitor(const File& socket, int operation, uint32_t events) const;
  void accept_all();

  AddressSet hosts_;
  File epoll_;
  File listener_;
  std::unordered_set<int> watched_;
  std::unordered_map<int, Sentinel> sentinels_;  // By descriptor.
};

}  // namespace pgas::ofi
