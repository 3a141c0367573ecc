// What a PE needs to connect to another.
#pragma once

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace pgas::verbs {

using Secret = std::array<uint64_t, 2>;

// What each end of a connection must know of the other.
struct PeerParameters {
  uint64_t flush_address;  // A byte that stays registered, for peers to read in a flush.
  uint32_t flush_key;
  uint32_t reads_in_flight;
};

// A PE's network address is one of these for each worker.
struct WorkerAddress {
  sockaddr_in6 listener;  // Or a sockaddr_in, which is shorter.
  Secret secret;
  PeerParameters parameters;
};

// Only the job's PEs have seen the listener's secret.
struct ConnectRequest {
  // All zeros, which is no secret, if there are too few bytes.
  static ConnectRequest in(const void* data, size_t bytes) noexcept {
    ConnectRequest request{};
    if (bytes >= sizeof request) std::memcpy(&request, data, sizeof request);
    return request;
  }

  bool is_from_job(const Secret& listeners, int n_pes) const noexcept {
    return secret == listeners && pe >= 0 && pe < n_pes;
  }

  Secret secret;
  int64_t pe;
  PeerParameters parameters;  // So the listener need not look the caller up.
};

}  // namespace pgas::verbs
