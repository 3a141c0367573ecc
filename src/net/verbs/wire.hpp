// What PEs say to each other, apart from RDMA operations.
#pragma once

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "core/atomic.hpp"
#include "memory/segment.hpp"
#include "net/windows.hpp"

namespace pgas::verbs {

using Secret = std::array<uint64_t, 2>;

// A PE's network address.
struct Listening {
  sockaddr_in6 address;  // Or a sockaddr_in, which is shorter.
  uint8_t reads_in_flight;
  Secret secret;
};

// With a request to connect. Only the job's PEs have seen the listener's secret.
struct Greeting {
  // All zeros, which is no secret, if there are too few bytes.
  static Greeting in(const void* data, size_t bytes) noexcept {
    Greeting greeting{};
    if (bytes >= sizeof greeting) std::memcpy(&greeting, data, sizeof greeting);
    return greeting;
  }

  bool is_from_job(const Secret& listeners, int n_pes) const noexcept {
    return secret == listeners && pe >= 0 && pe < n_pes;
  }

  Secret secret;
  int32_t pe;
};

// As its owner describes it to others.
struct Window : net::Extent {
  uint32_t key;
};

// What the target's CPU has to see to. It arrives in the shared receive queue.
struct Notice {
  enum class Kind : uint8_t {
    kPost,  // The rest of the post follows, unless an RDMA write has brought it.
    kAtomic,
    kFetched,
    kWindowWanted,
    kWindow,
  };

  struct Word {
    Location where;
    uint64_t value;
  };
  struct Request {
    Location where;
    Atomic operation;
  };

  Kind kind;
  int32_t sender;
  union {
    Word post;
    Request atomic;
    uint64_t fetched;  // For the oldest kAtomic not yet answered.
    Location wanted;
    Window window;
  };
};

inline constexpr size_t kReceiveBytes = 256;
inline constexpr size_t kLongestRestInNotice = kReceiveBytes - sizeof(Notice);

}  // namespace pgas::verbs
