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

// What oshrun tells each PE. The first two are also for users' scripts.
inline constexpr const char* kPeVariable = "OSHRUN_PE";
inline constexpr const char* kPeCountVariable = "OSHRUN_NPES";
inline constexpr const char* kControlVariable = "OSHRUN_CONTROL_FD";

// What a PE leaves in its environment, so that the programs which it starts are jobs of their own.
inline constexpr const char* kJoinedVariable = "OSHRUN_JOINED";

// The name of oshrun's process that is the parent of the PEs, and that has the control block.
inline constexpr const char* kJobProcessName = "pgas-job";

inline constexpr int kMaxHostPes = 4096;

// The memory and descriptors that oshrun and the PEs that it starts on one host share.
class ControlBlock {
 public:
  struct Sheet {
    size_t used;
    std::array<std::byte, 8000> bytes;
  };

  // The launcher asks where a PE waits, and one of its threads answers.
  enum class Inquiry : uint32_t { kNone, kAsked, kAnswering, kAnswered };

  // How far a PE has got with leaving. With kExited the program has called exit, and the process
  // waits in finalize. A program that has used start_pes is meant to leave that way.
  enum class Exit : uint8_t { kNone, kExited, kExitedAfterStartPes };

  struct Seat {
    std::atomic<pid_t> spawned;      // The process that oshrun has started, perhaps a wrapper.
    std::atomic<pid_t> joined;       // The latest that has called shmem_init as this PE.
    std::atomic<uint32_t> begun;     // Outermost inits.
    std::atomic<uint32_t> finished;  // Outermost finalizes.
    std::atomic<Exit> exit;
    std::atomic<bool> meeting;
    std::atomic<Inquiry> inquiry;
    Whereabouts whereabouts;
    std::array<Sheet, kTopicCount> sheets;
  };

  struct Plan {
    int n_pes = 1;
    bool terminal = false;     // The PEs' output ends up in front of a person.
    bool of_a_keeper = false;  // Then there is one seat, and that PE joins its job through PMIx.
    std::vector<std::string> variables{};  // "NAME=value", for PEs whose wrappers clear them.
  };

  // The launcher's side.
  static ControlBlock create(const Plan& plan);
  // Lets the next exec'd programs inherit it, and returns the descriptor that inherit() takes.
  int bequeath() const;

  // A PE's side: from its own descriptor, which goes no further, or from those of oshrun's process.
  // Each is empty if no control block is there.
  static std::optional<ControlBlock> inherit(int descriptor);
  static std::optional<ControlBlock> open_from(pid_t job_process);

  int n_pes() const noexcept { return header().n_pes; }
  bool terminal() const noexcept { return header().terminal; }
  bool of_a_keeper() const noexcept { return header().of_a_keeper; }
  std::vector<std::string> variables() const;
  Seat& seat(int pe) const noexcept { return reinterpret_cast<Seat*>(&header() + 1)[pe]; }

  // A barrier among all PEs that needs no transport.
  void meet() const noexcept;

  // Returns the ending that counts, which is the first.
  Ending end_job(Ending ending) const noexcept;
  Ending ending() const noexcept { return header().ending.load(); }

  // Readable from the moment that the job has an ending. Nobody reads it.
  int ending_event() const noexcept { return ending_event_.read_end.get(); }
  // Hangs up when the launcher is gone.
  int lifeline() const noexcept { return lifeline_.read_end.get(); }

 private:
  struct Header {
    uint64_t format;
    int n_pes;
    bool terminal;
    bool of_a_keeper;
    size_t variable_bytes;  // They follow the seats, each with a null at its end.
    std::array<int, 3> descriptors;
    alignas(uint64_t) std::atomic<Ending> ending;
    std::atomic<uint64_t> arrivals;
    WakeWord all_arrived;
  };

  ControlBlock() = default;
  explicit ControlBlock(const File& file);
  Header& header() const noexcept { return *reinterpret_cast<Header*>(memory_.data()); }
  char* variable_text() const noexcept { return reinterpret_cast<char*>(&seat(n_pes())); }

  File file_;
  Mapping memory_;
  Pipe ending_event_;  // Unlike an eventfd, a pipe can be opened again through /proc.
  Pipe lifeline_;
};

}  // namespace pgas
