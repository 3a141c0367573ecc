#pragma once

#include <shmemx.h>

#include <cstdlib>

namespace pgas::caf {

// While this lives, the reports of pgas show the thread's calls as one Fortran statement.
class Statement {
 public:
  Statement(const char* name, const void* caller) noexcept : shown_{name, caller, nullptr, -1, 0} {
    current_ = this;
    shmemx_set_statement(&shown_);
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() {
    shmemx_set_statement(nullptr);
    current_ = nullptr;
  }

  // The calling thread's, which must have one.
  static Statement& current() noexcept { return *current_; }

  // A deadlock report reads "waits for", then `what`, then the image of `pe`.
  void awaits(const char* what, int pe = -1) noexcept {
    shown_.awaited = what;
    shown_.awaited_pe = pe;
  }

  void ends_the_image() noexcept {
    awaits("the other images to end");
    shown_.is_last = 1;
  }

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Statement* current_ =
      nullptr;

  shmemx_statement shown_;
};

// Fortran's error termination: every image flushes its units, and ends.
[[noreturn]] inline void terminate_job(int status) noexcept {
  shmem_global_exit(status);
  std::abort();
}

// Reports the image, the statement and `cause`, and ends the job.
[[noreturn]] inline void fail(const char* cause) noexcept {
  shmemx_report(cause);
  terminate_job(EXIT_FAILURE);
}

}  // namespace pgas::caf
