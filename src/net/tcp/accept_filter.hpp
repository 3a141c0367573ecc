// Keeps strangers off the TCP listeners of UCX or libfabric. Neither has a setting for whom to
// accept, and current kernels let only root attach a packet filter to a TCP socket. So the
// library's calls of accept() are redirected to a function that first looks at the peer's address.
#pragma once

#include <string_view>
#include <vector>

#include "net/tcp/address_set.hpp"

namespace pgas {

// While it lives, `library` never sees a connection that does not come from `hosts`. A module has
// one at a time.
class AcceptFilter {
 public:
  // It starts with all of the library's listeners, so that a new one is never left open.
  AcceptFilter(const AddressSet& hosts, std::string_view library);
  AcceptFilter(const AcceptFilter&) = delete;
  AcceptFilter& operator=(const AcceptFilter&) = delete;
  ~AcceptFilter();

  // Leaves the other listeners alone, such as an MPI's.
  void narrow_to(std::vector<int> listeners);

  // Throws if the library has lacked a descriptor for a connection. It may not say so itself.
  void check() const;
};

}  // namespace pgas
