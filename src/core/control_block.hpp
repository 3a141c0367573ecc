#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/bootstrap.hpp"
#include "core/file.hpp"
#include "core/mapping.hpp"
#include "core/wake_word.hpp"

namespace pgas {

// What oshrun tells each PE. The first two are also for users' scripts.
inline constexpr const char* kPeVariable = "OSHRUN_PE";
inline constexpr const char* kPeCountVariable = "OSHRUN_NPES";
inline constexpr const char* kControlVariable = "OSHRUN_CONTROL_FD";

inline constexpr int kMaxHostPes = 4096;

// The memory and descriptors that oshrun and the PEs of one host share.
class ControlBlock {
 public:
  struct Sheet {
    size_t used;
    std::array<std::byte, 8000> bytes;
  };

  // The launcher asks where a PE waits, and one of its threads answers.
  enum class Inquiry : uint32_t { kNone, kAsked, kAnswering, kAnswered };

  struct Seat {
    std::atomic<uint32_t> begun;     // Outermost inits.
    std::atomic<uint32_t> finished;  // Outermost finalizes.
    std::atomic<bool> meeting;
    std::atomic<Inquiry> inquiry;
    Whereabouts whereabouts;
    std::array<Sheet, kTopicCount> sheets;
  };

  // The launcher's side. With `terminal`, the PEs' output ends up in front of a person.
  static ControlBlock create(int n_pes, bool terminal);
  // Lets the next exec'd programs inherit it, and returns the descriptor that attach() takes.
  int bequeath() const;

  // A PE's side. The descriptors go no further.
  static ControlBlock attach(int descriptor);

  int n_pes() const noexcept { return header().n_pes; }
  bool terminal() const noexcept { return header().terminal; }
  Seat& seat(int pe) const noexcept { return reinterpret_cast<Seat*>(&header() + 1)[pe]; }

  // A barrier among all PEs that needs no transport.
  void meet() const noexcept;

  // Returns the ending that counts, which is the first.
  Ending end_job(Ending ending) const noexcept;
  Ending ending() const noexcept { return header().ending.load(); }

  // Readable from the moment that the job has an ending. Nobody reads it.
  int ending_event() const noexcept { return ending_event_.get(); }
  // Hangs up when the launcher is gone.
  int lifeline() const noexcept { return lifeline_.read_end.get(); }

 private:
  struct Header {
    uint64_t format;
    int n_pes;
    bool terminal;
    int ending_event;
    int lifeline;
    alignas(uint64_t) std::atomic<Ending> ending;
    std::atomic<uint64_t> arrivals;
    WakeWord all_arrived;
  };

  ControlBlock() = default;
  Header& header() const noexcept { return *reinterpret_cast<Header*>(memory_.data()); }

  File file_;
  Mapping memory_;
  File ending_event_;
  Pipe lifeline_;
};

}  // namespace pgas
