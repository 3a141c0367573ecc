#pragma once

#include <pgas/shmemx/statements.h>

#include <chrono>
#include <cstdint>
#include <utility>

#include "coll/group.hpp"

namespace pgas::debug {

class Modes;

// Null unless a job is running with a mode on. Hidden, so that asking takes one instruction.
[[gnu::visibility("hidden")]] inline constinit Modes* modes = nullptr;

// One thread's active call into the library. It records what the call waits for even when no mode
// is on, so that a launcher can ask.
class CallFrame {
  struct Work {
    const shmemx_statement* statement;
    bool has_made_a_call;
  };

 public:
  static constexpr int kNobody = -1;

  // Exists only while a mode is on.
  struct Record {
    std::chrono::nanoseconds entered;  // Since the modes started.
    std::chrono::nanoseconds spent;
    std::chrono::nanoseconds waited;
    int idle_depth;
    int peer;  // The PE that the call's transfers go to.
    uint64_t bytes;
    bool continues_statement;
    bool is_last;  // The outermost finalize.
  };

  explicit CallFrame(const char* call) : call_(call), outer_(std::exchange(current_, this)) {
    if (modes != nullptr) [[unlikely]]
      enter();
  }
  CallFrame(const CallFrame&) = delete;
  CallFrame& operator=(const CallFrame&) = delete;
  ~CallFrame() {
    if (entered_) [[unlikely]]
      leave();
    current_ = outer_;
  }

  // This thread's innermost frame. Null in a thread of the library, unless it runs a handler.
  static CallFrame* current() noexcept { return current_; }

  // Tells the modes that the call has ended, ahead of the destructor.
  void leave() noexcept;

  // The statement of a language's runtime that this thread's calls carry out.
  static void set_statement(const shmemx_statement* statement) noexcept {
    work_ = {statement, false};
  }
  static const shmemx_statement* current_statement() noexcept {
    return current_ != nullptr ? current_->statement() : work_.statement;
  }
  const shmemx_statement* statement() const noexcept {
    return is_in_a_handler() ? nullptr : work_.statement;
  }

  // The library's function, and the name that reports give it.
  const char* function() const noexcept { return call_; }
  const char* call() const noexcept { return statement() ? statement()->name : call_; }
  bool is_in_a_handler() const noexcept { return outer_ != nullptr; }
  Record& record() noexcept { return record_; }

  // A report reads "waits for", then `subject`, then the number of `pe`.
  void awaits(const char* subject, int pe = kNobody) noexcept {
    aim_ = Aim::kSubject;
    subject_ = subject;
    pe_ = pe;
  }
  void awaits(const coll::Group& group) noexcept {
    aim_ = Aim::kGroup;
    group_ = &group;
  }
  const char* subject() const noexcept { return aim_ == Aim::kSubject ? subject_ : ""; }
  int awaited_pe() const noexcept { return aim_ == Aim::kSubject ? pe_ : kNobody; }
  const coll::Group* group() const noexcept { return aim_ == Aim::kGroup ? group_ : nullptr; }

  // A wait with a time limit, or one that runs other tasks, can be part of no deadlock.
  void may_end_unaided() noexcept { needs_help_ = false; }
  bool needs_help() const noexcept { return needs_help_; }

  // Hides this thread's call frames while the thread runs another task.
  class Aside {
   public:
    Aside() noexcept
        : frame_(std::exchange(current_, nullptr)), frames_work_(std::exchange(work_, {})) {
      if (frame_ != nullptr) frame_->may_end_unaided();
    }
    Aside(const Aside&) = delete;
    Aside& operator=(const Aside&) = delete;
    ~Aside() {
      current_ = frame_;
      work_ = frames_work_;
    }

   private:
    CallFrame* frame_;
    Work frames_work_;
  };

 private:
  enum class Aim : uint8_t { kUnknown, kSubject, kGroup };

  void enter();

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local CallFrame* current_ =
      nullptr;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Work work_{};

  const char* call_;
  CallFrame* outer_;
  bool entered_ = false;
  bool needs_help_ = true;
  Aim aim_ = Aim::kUnknown;

  // The rest is set when it is needed, which spares most calls the stores.
  int pe_;
  const char* subject_;
  const coll::Group* group_;
  Record record_;
};

}  // namespace pgas::debug
