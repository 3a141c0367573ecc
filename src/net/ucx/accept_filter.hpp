// Keeps strangers off UCX's TCP listeners. UCX has no setting for whom to accept, and current
// kernels let only root attach a packet filter to a TCP socket. So UCX's calls of accept() are
// redirected to a function that first looks at the peer's address.
#pragma once

#include <vector>

#include "net/ucx/address_set.hpp"

namespace pgas::ucx {

// While it lives, UCX never sees a connection that does not come from `hosts`. There is one at a
// time.
class AcceptFilter {
 public:
  // It starts with all of UCX's listeners in this process, so that a new one is never left open.
  explicit AcceptFilter(const AddressSet& hosts);
  AcceptFilter(const AcceptFilter&) = delete;
  AcceptFilter& operator=(const AcceptFilter&) = delete;
  ~AcceptFilter();

  // Leaves the other listeners alone, such as an MPI's.
  void narrow_to(std::vector<int> listeners);
};

}  // namespace pgas::ucx
