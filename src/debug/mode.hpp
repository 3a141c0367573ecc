// What a debugging mode is given, and what it is told.
#pragma once

#include <sched.h>
#include <shmem.h>

#include <memory>
#include <optional>
#include <span>

#include "am/messenger.hpp"
#include "coll/teams.hpp"
#include "core/counters.hpp"
#include "debug/call_frame.hpp"
#include "rma/router.hpp"

namespace pgas::debug {

class ReportWriter;

// The parts of the job that a mode works with. They outlive it.
struct JobParts {
  Router& router;
  coll::Team& world;
  const Counters& counters;
  Location diagnostics;
  ReportWriter* report_writer;  // Null unless there is a profile or a trace.
  const cpu_set_t& cpus;        // For a mode's own threads.
  int (*thread_level)();
  void (*fail)(std::string_view call, std::string_view cause);
  void (*abort)();  // As `fail`, for a mode that has written its own report.
};

// Data that the program sends or fetches. Its arguments are valid.
struct Transfer {
  enum class Kind : uint8_t { kPut, kGet, kAtomic, kMessage };
  static constexpr size_t kKinds = 4;

  struct Signal {
    Location word;
    Atomic operation;
  };

  Kind kind;
  int pe;  // In the world's numbers.
  size_t bytes;

  // The rest is not for messages. A mode may take over only a transfer that has a context.
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  Context* scope = nullptr;  // What `context` is the handle of.
  Location remote{};
  void* local = nullptr;
  LocalCompletion settle = LocalCompletion::kOnReturn;  // Of `local`.
  std::optional<Strides> strides{};
  std::optional<Atomic> operation{};
  std::optional<Signal> signal{};        // Follows a put, which may have no bytes.
  bool is_in_the_shared_domain = false;  // Its context's team descends from SHMEM_TEAM_SHARED.

  // For the transfers of <shmemx.h>. `remote` and `local` are the lowest bytes of their sides.
  const Section* section = nullptr;
  std::span<const size_t> indices{};
  const Request* request = nullptr;

  bool is_standard() const noexcept { return context != SHMEM_CTX_INVALID; }
  bool fills_local() const noexcept {
    return kind == Kind::kGet || (operation && local != nullptr);
  }
};

// The transfers that a quiet completes.
struct Scope {
  std::optional<shmem_ctx_t> context{};
  std::optional<int> pe{};

  bool covers(const Transfer& transfer) const noexcept {
    return context.value_or(transfer.context) == transfer.context &&
           pe.value_or(transfer.pe) == transfer.pe;
  }
};

// An argument that all members of a collective must give alike.
struct Argument {
  const char* name;
  uint64_t value;
};

// Modes are made in the same order on all PEs, so a constructor may be collective. Any thread may
// call the hooks, and an exception ends the job in the name of that thread's call.
class Mode {
 public:
  Mode() = default;
  Mode(const Mode&) = delete;
  Mode& operator=(const Mode&) = delete;
  virtual ~Mode() = default;

  virtual void enter(CallFrame& /*frame*/) {}
  virtual void leave(CallFrame& /*frame*/) noexcept {}

  // These report blocks of the symmetric heap, by offset.
  virtual void allocated(size_t /*offset*/, size_t /*bytes*/) {}
  virtual void released(size_t /*offset*/) {}

  // The program has named these bytes in an argument.
  virtual void touch(const char* /*argument*/, Location /*where*/, size_t /*bytes*/) {}

  // The program can now store to that PE with no call.
  virtual void mapped(int /*pe*/) {}

  // Returns true if this mode takes the transfer over, which hides it from later modes.
  virtual bool transfer(const Transfer& /*transfer*/) { return false; }
  virtual void fence(shmem_ctx_t /*context*/) {}
  virtual void quiet(const Scope& /*scope*/) {}

  // Carries out the transfers that this mode has taken over, without a quiet from the program.
  virtual void flush() {}

  // Before a collective. Calls of one `kind` match each other.
  virtual void enter_collective(coll::Group& /*group*/, const char* /*kind*/,
                                std::span<const Argument> /*arguments*/) {}

  // A channel is closing. The source of `first` is in the world's numbers.
  virtual void never_received(size_t /*messages*/, const pgas_receipt& /*first*/) {}

  // As in Waiter::Observer, but only for waits within a CallFrame.
  virtual void begin_idling(CallFrame& /*frame*/) noexcept {}
  virtual void end_idling(CallFrame& /*frame*/) noexcept {}

  // The program has called shmem_pcontrol.
  virtual void control_profiling(int /*level*/) {}

  // Collective, and the last call. The program's traffic is complete, and JobParts is still usable.
  virtual void finish() {}

  // In place of finish(), on each PE of a job that ends by a global exit. The program's other
  // threads may still be calling the hooks.
  virtual void finish_early() {}
};

using ModeList = std::vector<std::unique_ptr<Mode>>;

}  // namespace pgas::debug
