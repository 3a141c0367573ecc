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
struct ExitReason {
  enum class Kind : uint8_t { kNone, kGlobalExit, kFailure };

  Kind kind = Kind::kNone;
  uint8_t status = 0;
  int16_t unused = 0;  // No padding, so that it can be compared and exchanged as one word.
  int32_t pe = 0;
};

// How long exit handlers and destructors may take after a global exit.
inline constexpr std::chrono::seconds kTimeToExit{5};
// A PE keeps to that by itself, so whoever waits for one allows a little more.
inline constexpr std::chrono::seconds kTimeToExitAtMost = kTimeToExit + std::chrono::seconds(1);

// What a PE may publish, each once between begin() and finish().
enum class Key : uint8_t { kPeInfo, kReduction, kNetworkReduction, kAddress };
inline constexpr size_t kKeyCount = 4;

// A PE's line to its launcher and, through that, to the other PEs. It outlives each finalize.
class Bootstrap {
 public:
  // Another thread calls this when the job is ended from elsewhere.
  using ExitHandler = std::function<void(ExitReason)>;

  Bootstrap() = default;
  Bootstrap(const Bootstrap&) = delete;
  Bootstrap& operator=(const Bootstrap&) = delete;
  virtual ~Bootstrap() = default;

  virtual int pe() const noexcept = 0;
  virtual int n_pes() const noexcept = 0;
  // In ascending order, this one included.
  virtual std::vector<int> host_pes() const = 0;
  // A name that the PEs of one host have in common.
  virtual std::string host_of(int pe) const = 0;

  virtual void begin() = 0;
  // Others can look it up once they and this PE have met.
  virtual void put(Key key, std::span<const std::byte> bytes) = 0;
  // A barrier among all PEs that needs no transport.
  virtual void fence() = 0;
  // For any thread. It may have to ask another host.
  virtual std::vector<std::byte> get(int pe, Key key) const = 0;
  // Collective. After it no PE needs this one, until the next begin().
  virtual void finish() = 0;

  // Ends every PE. The first ending of a job is the one that counts, and is returned.
  virtual ExitReason end_job(ExitReason reason) noexcept = 0;
  // If not, they hear of an ending only from each other, or are killed.
  virtual bool broadcasts_exit() const noexcept = 0;

  // For a thread that waits. If the launcher wants to know where, this tells it.
  virtual void answer_state_query(WaitState (* /*find_out*/)()) {}

  // The thread of the launcher's library, if it has one. An MPI may have started it before us.
  virtual std::optional<pid_t> library_thread() const noexcept { return std::nullopt; }

  // The process is about to exit, and has flushed its output.
  virtual void depart() noexcept {}
};

// A module's one export, for a launcher whose library only some jobs need.
using JoinLauncher = Bootstrap*(Bootstrap::ExitHandler on_exit_reason);

// Reads what `pe` published.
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
