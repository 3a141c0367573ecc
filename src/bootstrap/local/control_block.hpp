#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bootstrap/bootstrap.hpp"
#include "core/os/file.hpp"
#include "core/os/mapping.hpp"
#include "core/progress/wake_word.hpp"

namespace pgas {

// The variables that oshrun sets for a PE. Users' scripts may read OSHRUN_PE and OSHRUN_NPES.
inline constexpr const char* kPeVariable = "OSHRUN_PE";
inline constexpr const char* kPeCountVariable = "OSHRUN_NPES";
inline constexpr const char* kControlVariable = "OSHRUN_CONTROL_FD";

// A PE sets this variable, so that the programs which it starts run as jobs of their own.
inline constexpr const char* kJoinedVariable = "OSHRUN_JOINED";

// The name of oshrun's process that is the parent of the PEs, and that has the control block.
inline constexpr const char* kJobProcessName = "pgas-job";

inline constexpr int kMaxHostPes = 4096;

// The memory and descriptors that oshrun and the PEs that it starts on one host share.
class ControlBlock {
 public:
  struct KeyValue {
    size_t used;
    std::array<std::byte, 8000> bytes;
  };

  // The launcher asks where a PE waits, and one of its threads answers.
  enum class StateQuery : uint32_t { kNone, kAsked, kAnswering, kAnswered };

  // How far a PE has got with leaving. With kExited the program has called exit, and the process
  // waits in finalize. A program that has used start_pes is meant to leave that way. With
  // kFailedByAMode, a debugging mode has found an error after another PE's global exit with 0.
  enum class Exit : uint8_t { kNone, kExited, kExitedAfterStartPes, kFailedByAMode };

  // How far a PE has got with its job. With kFinished neither pgas nor an MPI needs the launcher,
  // and with kDeparted the PE has told a PMI launcher so.
  enum class Stage : uint8_t { kNone, kRunning, kFinished, kDeparted };

  struct PeSlot {
    std::atomic<pid_t> spawned;      // The process that oshrun has started, perhaps a wrapper.
    std::atomic<pid_t> joined;       // The latest process to call shmem_init as this PE.
    std::atomic<uint32_t> begun;     // Outermost inits.
    std::atomic<uint32_t> finished;  // Outermost finalizes.
    std::atomic<Exit> exit;
    std::atomic<Stage> stage;
    std::atomic<bool> in_fence;
    std::atomic<StateQuery> state_query;
    WaitState wait_state;
    std::array<KeyValue, kKeyCount> entries;
  };

  struct Config {
    int n_pes = 1;
    bool terminal = false;  // Whether the PEs' output goes to a terminal.
    // A PeWrapper's block has one slot, whose PE joins its job through PMIx or PMI.
    bool of_a_pe_wrapper = false;
    std::vector<std::string> variables{};  // "NAME=value", for PEs whose wrappers clear them.
  };

  // The launcher's side.
  static ControlBlock create(const Config& config);
  // Lets exec'd programs inherit the block, and returns the descriptor that inherit() takes.
  int export_fd() const;

  // A PE's side. inherit() takes the PE's own descriptor, which its children will not inherit.
  // open_from() reopens oshrun's through /proc. Both return nothing if there is no control block.
  static std::optional<ControlBlock> inherit(int descriptor);
  static std::optional<ControlBlock> open_from(pid_t job_process);

  int n_pes() const noexcept { return header().n_pes; }
  bool terminal() const noexcept { return header().terminal; }
  bool of_a_pe_wrapper() const noexcept { return header().of_a_pe_wrapper; }
  std::vector<std::string> variables() const;
  PeSlot& slot(int pe) const noexcept { return reinterpret_cast<PeSlot*>(&header() + 1)[pe]; }

  // A barrier among all PEs that needs no transport.
  void fence() const noexcept;

  // Returns the job's first ExitReason, which is the only one that counts.
  ExitReason end_job(ExitReason reason) const noexcept;
  ExitReason reason() const noexcept { return header().reason.load(); }

  // Becomes readable once end_job() is called. Nobody drains it, so it stays readable.
  int exit_event() const noexcept { return exit_event_.read_end.get(); }
  // Hangs up when the launcher is gone.
  int lifeline() const noexcept { return lifeline_.read_end.get(); }

 private:
  struct Header {
    uint64_t format;
    int n_pes;
    bool terminal;
    bool of_a_pe_wrapper;
    size_t variable_bytes;  // The variables follow the slots, each with a null at its end.
    std::array<int, 3> descriptors;
    std::atomic<ExitReason> reason;
    std::atomic<uint64_t> arrivals;
    WakeWord all_arrived;
  };

  ControlBlock() = default;
  explicit ControlBlock(const File& file);
  Header& header() const noexcept { return *reinterpret_cast<Header*>(memory_.data()); }
  char* variable_text() const noexcept { return reinterpret_cast<char*>(&slot(n_pes())); }

  File file_;
  Mapping memory_;
  Pipe exit_event_;  // Unlike an eventfd, a pipe can be opened again through /proc.
  Pipe lifeline_;
};

}  // namespace pgas
