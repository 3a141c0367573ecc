// A launcher gives each task one PMI connection, for one init and one finalize. An MPICH in this
// process would share it with no lock, and close it in MPI_Finalize. So MPI gets a socket of ours
// in its place, whether or not MPI has started, and a thread passes MPI's requests on.
#pragma once

#include <string>

#include "bootstrap/pmi/connection.hpp"
#include "bootstrap/pmi/endpoint.hpp"

namespace pgas::pmi {

class MpiRelay {
 public:
  // Takes over the variables or the descriptor that led to `endpoint`.
  MpiRelay(Connection& launcher, const Endpoint& endpoint,
           LauncherClient::FailureHandler on_failure);
  MpiRelay(const MpiRelay&) = delete;
  MpiRelay& operator=(const MpiRelay&) = delete;
  ~MpiRelay();

 private:
  void serve(const std::string& request);

  Connection& launcher_;
  File socket_;
  std::string spawn_request_;
  Thread thread_;
};

}  // namespace pgas::pmi
