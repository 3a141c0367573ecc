#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "bootstrap/launcher_client.hpp"

namespace pgas::pmi {

inline constexpr std::string_view kMpiSpeaksPmi2 =
    "MPI and pgas cannot share a launcher through PMI-2; start the job through PMIx, as with `srun "
    "--mpi=pmix` or PALS's `mpiexec --pmi=pmix`, or use an MPI that speaks PMI-1";

// No PE puts this key.
inline constexpr const char* kAbsentKey = "pgas.absent";

// What PMI-1 and PMI-2 have in common: one store of short texts for the whole job, and a barrier.
// Any thread may call, and failures throw.
class Protocol {
 public:
  struct Task {
    int rank;
    int size;
    size_t longest_value;
  };

  Protocol() = default;
  Protocol(const Protocol&) = delete;
  Protocol& operator=(const Protocol&) = delete;
  virtual ~Protocol() = default;

  virtual Task task() const noexcept = 0;

  // Keys and values have neither spaces, semicolons nor equals signs.
  virtual void put(const std::string& key, const std::string& value) = 0;
  virtual std::string get(int owner, const std::string& key) = 0;
  virtual void barrier() = 0;

  virtual void abort_job(int status, const std::string& reason) = 0;
  virtual void finalize() = 0;

  // For a protocol whose calls cannot time out. It reports a look-up that takes too long.
  virtual void watch_lookups(const LauncherClient::FailureHandler& /*on_failure*/) {}

  // As those of LauncherClient.
  virtual bool wait_while_stalled() { return false; }
  virtual bool has_running_mpi() const noexcept { return false; }
  virtual void halt_mpi() noexcept {}
};

}  // namespace pgas::pmi
