#pragma once

#include <ucp/api/ucp.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/destroyer.hpp"
#include "net/adapter.hpp"
#include "net/ucx/accept_filter.hpp"
#include "net/ucx/reach.hpp"
#include "net/ucx/wire.hpp"

namespace pgas::ucx {

// UCX copies this much, and so never has to register it. With its headers it also fits TCP's
// receive segment, so that UCX need not put pieces together.
inline constexpr size_t kLongestPiece = 63 * kKiB;

// A window of this PE's.
struct OwnWindow : net::Extent {
  struct Unmap {
    ucp_context_h context;
    void operator()(ucp_mem_h memory) const noexcept { ucp_mem_unmap(context, memory); }
  };

  std::unique_ptr<ucp_mem, Unmap> registration;
  std::vector<std::byte> packed_key;
};

// This PE's one UCX context and worker. Only one thread at a time may use them.
class Worker {
 public:
  explicit Worker(const Reach& reach);

  ucp_worker_h get() const noexcept { return worker_.get(); }
  const NetworkAddress& address() const noexcept { return address_; }
  const Preamble& preamble() const noexcept { return preamble_; }
  std::string describe() const;

  // Without it UCX would only imitate puts and gets with messages, and ours are cheaper.
  bool has_rdma() const noexcept { return preamble_.has_rdma; }

  OwnWindow open_window(Location start, std::span<std::byte> memory) const;

 private:
  Context context_;
  AcceptFilter filter_;
  std::unique_ptr<ucp_worker, Destroyer<ucp_worker_destroy>> worker_;
  Preamble preamble_{};
  NetworkAddress address_;
};

}  // namespace pgas::ucx
