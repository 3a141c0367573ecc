// How this process exits: by its program's own choice, or as its job ends early.
#pragma once

#include "bootstrap/bootstrap.hpp"

namespace pgas {

// For the first init. However the process exits, it tells `launcher` last of all. If the status is
// 0, it calls `finalize` after the program's exit handlers and destructors.
void watch_for_exit(Bootstrap& launcher, void (*finalize)());

// For start_pes, whose programs expect finalize to run as if start_pes had passed it to atexit().
void finalize_before_earlier_exit_handlers();

// For a library's destructor that the finalize at exit must precede. Only the first call counts.
void finalize_among_destructors() noexcept;

// Calls exit() in the program's place, unless another thread gets there first.
[[noreturn]] void exit_for_the_program(int status);

// In a forked child, whose exit must not affect the job.
void ignore_exit() noexcept;

// For a global exit. Leaves as after a call to exit(): handlers run, and files are flushed. The
// status holds even if a handler crashes, or takes too long.
[[noreturn]] void leave_normally(int status);

// Flushes the standard streams and stdio's files, and leaves without running the program's code.
[[noreturn]] void leave_at_once(int status) noexcept;

// For a thread of the library, when it learns that the job is over.
void on_job_ended(ExitReason reason);

// For a thread that waits in the library, and so is in a fit state to call exit().
void leave_if_job_is_over();

bool in_global_exit() noexcept;

// Whether this thread is running the program's exit handlers after a global exit.
bool leaving() noexcept;

// For a thread that finds no job: it never returns if another thread is exiting the process.
void yield_to_an_exiting_thread() noexcept;

}  // namespace pgas
