// A launcher gives each task one PMI connection, for one init and one finalize. An MPICH in this
// process would share it with no lock, and close it in MPI_Finalize. So MPI gets a socket of ours
// in its place, whether or not MPI has started, and a thread passes MPI's requests on.
#pragma once

#include <atomic>
#include <string>

#include "bootstrap/local/control_block.hpp"
#include "bootstrap/pmi/connection.hpp"
#include "bootstrap/pmi/endpoint.hpp"

namespace pgas::pmi {

class MpiRelay {
 public:
  struct Config {
    bool mpi_has_joined;
    const ControlBlock* wrapper;  // As for make_client().
    LauncherClient::FailureHandler on_failure;
  };

  // Takes over the variables or the descriptor that led to `endpoint`.
  MpiRelay(Connection& launcher, const Endpoint& endpoint, Config config);
  MpiRelay(const MpiRelay&) = delete;
  MpiRelay& operator=(const MpiRelay&) = delete;
  ~MpiRelay();

  bool mpi_is_running() const noexcept { return mpi_is_running_; }

  // From now on MPI neither enters a barrier nor returns from one.
  void halt() noexcept { barrier_ |= kHalted; }

  // PMI has one barrier for all. So after halt(), a barrier in which MPI waits is the one that this
  // PE's leaving peers will enter. If there is one, this waits for its end, and returns true.
  bool serves_as_last_barrier();

 private:
  static constexpr int kEntered = 1;
  static constexpr int kHalted = 2;
  static constexpr int kPassed = 4;

  void serve(const std::string& request);
  void relay_barrier(const std::string& request);

  Connection& launcher_;
  Config config_;
  const bool mpi_is_loaded_;
  std::atomic<bool> mpi_is_running_;
  std::atomic<int> barrier_ = 0;
  File socket_;
  std::string spawn_request_;
  Thread thread_;
};

}  // namespace pgas::pmi
