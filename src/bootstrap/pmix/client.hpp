// The calls of PMIx that we use, in C++'s terms. They throw, unless they say otherwise.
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

// The library counts its users, so this and an MPI can come and go in any order.
class Client {
 public:
  // A process has one at most. PMIx's own thread calls `launcher_lost`, so that must not wait.
  explicit Client(std::function<void()> launcher_lost);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  int rank() const noexcept { return rank_; }
  pid_t thread() const noexcept { return thread_; }  // PMIx's own.
  int job_size() const;
  std::vector<int> local_ranks() const;
  std::string host_of(int rank) const;

  void put(const std::string& key, std::span<const std::byte> bytes) const;
  std::vector<std::byte> get(int rank, const std::string& key) const;

  // Except under Slurm it collects no data, so each get is fetched when it is made.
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
