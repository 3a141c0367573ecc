#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pgas {

inline constexpr std::string_view kLauncherHasGone =
    "the launcher has gone, and so this PE goes too";

// A connection to a cluster's launcher, by PMIx or PMI. A process has one at most, and keeps it
// until it exits. Each call throws on failure. A fence may block for good if a host is cut off.
class LauncherClient {
 public:
  // Is called on a background thread if the job cannot go on, and must not block.
  using FailureHandler = std::function<void(std::string_view cause)>;

  LauncherClient() = default;
  LauncherClient(const LauncherClient&) = delete;
  LauncherClient& operator=(const LauncherClient&) = delete;
  virtual ~LauncherClient() = default;

  virtual int rank() const noexcept = 0;
  virtual int job_size() const = 0;
  // The ranks of this host, in ascending order.
  virtual std::vector<int> local_ranks() const = 0;
  virtual std::string host_of(int rank) const = 0;

  // A rank may put each key once. Any thread of any rank can get the value after the next fence.
  virtual void put(const std::string& key, std::span<const std::byte> bytes) = 0;
  virtual std::vector<std::byte> get(int rank, const std::string& key) const = 0;
  virtual void fence() = 0;

  // Has the launcher kill every rank.
  virtual void abort_job(int status, const std::string& reason) = 0;
  // Tells the launcher that this rank's exit is no failure.
  virtual void finalize() = 0;

  // Hydra answers nothing while the job's output waits for a reader. This waits for as long as that
  // lasts, and returns whether it had to.
  virtual bool wait_while_stalled() { return false; }

  // Whether an MPI has joined through this connection, and has not finalized.
  virtual bool has_running_mpi() const noexcept { return false; }
  // The job is ending. From now on fence() is the PEs' last, and an MPI gets no further.
  virtual void halt_mpi() noexcept {}

  // The thread of the launcher's library, if it has one.
  virtual std::optional<pid_t> library_thread() const noexcept { return std::nullopt; }

  // A process of this host whose death the launcher might not act on, and its rank.
  struct Neighbour {
    int rank;
    pid_t pid;
  };
  virtual std::optional<Neighbour> neighbour_to_watch() const { return std::nullopt; }
};

}  // namespace pgas
