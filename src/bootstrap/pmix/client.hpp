// C++ wrappers for the PMIx calls that we use. They throw, unless they are noexcept.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace pgas::pmix {

// PMIx counts references, so a Client and an MPI can start and finalize in any order.
class Client {
 public:
  // A process has one Client at most. `launcher_lost` runs on PMIx's thread, and must not block.
  explicit Client(std::function<void()> launcher_lost);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  int rank() const noexcept { return rank_; }
  pid_t thread() const noexcept { return thread_; }  // PMIx's progress thread.
  int job_size() const;
  std::vector<int> local_ranks() const;
  std::string host_of(int rank) const;

  void put(const std::string& key, std::span<const std::byte> bytes) const;
  std::vector<std::byte> get(int rank, const std::string& key) const;

  // Collects no data except under Slurm, so each get() fetches its value on demand.
  void fence() const;

  // ---- For a job that is ending, when the launcher may be out of reach. None throws. ----

  bool fence_within(std::chrono::milliseconds limit) const noexcept;
  void abort_job(int status, const std::string& reason) const noexcept;
  void finalize() const noexcept;

 private:
  std::string job_;
  int rank_ = 0;
  pid_t thread_ = 0;
};

}  // namespace pgas::pmix
