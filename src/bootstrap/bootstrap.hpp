#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bootstrap/wait_state.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace pgas {

// Why a job ends before its PEs have all finished.
struct alignas(uint64_t) ExitReason {
  enum class Kind : uint8_t { kNone, kGlobalExit, kFailure };

  Kind kind = Kind::kNone;
  uint8_t status = 0;
  int16_t unused = 0;  // Leaves no padding, so that compare-and-swap works on the whole struct.
  int32_t pe = 0;
};

// How long exit handlers and destructors may take after a global exit.
inline constexpr std::chrono::seconds kTimeToExit{5};
// Each PE enforces kTimeToExit itself, so whoever waits for a PE allows a little more.
inline constexpr std::chrono::seconds kTimeToExitAtMost = kTimeToExit + std::chrono::seconds(1);

// The keys that a PE may put(), each once between begin() and finish().
enum class Key : uint8_t {
  kPeInfo,
  kAddress,
  // The others are each for one bootstrap_allreduce().
  kLimits,
  kOfiFabric,
  kVerbsFabric,
  kReach,
  kAtomics,
};
inline constexpr size_t kKeyCount = static_cast<size_t>(Key::kAtomics) + 1;

// A PE's connection to its launcher, and through it to the other PEs. It outlives each finalize.
class Bootstrap {
 public:
  // Is called on a background thread when another process ends the job.
  using ExitHandler = std::function<void(ExitReason)>;

  Bootstrap() = default;
  Bootstrap(const Bootstrap&) = delete;
  Bootstrap& operator=(const Bootstrap&) = delete;
  virtual ~Bootstrap() = default;

  virtual int pe() const noexcept = 0;
  virtual int n_pes() const noexcept = 0;
  // The PEs of this host in ascending order, including the caller.
  virtual std::vector<int> host_pes() const = 0;
  // A name that the PEs of one host have in common.
  virtual std::string host_of(int pe) const = 0;

  virtual void begin() = 0;
  // Other PEs can get() the value after the next fence().
  virtual void put(Key key, std::span<const std::byte> bytes) = 0;
  // A barrier among all PEs that needs no transport.
  virtual void fence() = 0;
  // Any thread may call this. It may have to ask another host.
  virtual std::vector<std::byte> get(int pe, Key key) const = 0;
  // Collective. Afterwards no other PE depends on this PE until the next begin().
  virtual void finish() = 0;

  // Ends every PE. Only the job's first ExitReason counts, and that reason is returned.
  virtual ExitReason end_job(ExitReason reason) noexcept = 0;
  // Whether end_job() notifies the other PEs. If not, they must tell each other, or be killed.
  virtual bool broadcasts_exit() const noexcept = 0;

  // The thread of the launcher's library, if it has one. An MPI may have started it before us.
  virtual std::optional<pid_t> library_thread() const noexcept { return std::nullopt; }

  // The process is about to exit, and has flushed its output.
  virtual void depart() noexcept {}
};

// The only symbol that a bootstrap module exports. Only some jobs need that launcher's library.
using JoinLauncher = Bootstrap*(Bootstrap::ExitHandler on_exit_reason);

// Decodes the bytes that `pe` has put().
template <class T>
T published_as(std::span<const std::byte> bytes, int pe) {
  if (bytes.size() != sizeof(T)) {
    throw Error("PE {} runs another release of pgas; all PEs need the same", pe);
  }
  T value{};
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

}  // namespace pgas
