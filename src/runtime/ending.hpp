// How this process leaves a job that ends early.
#pragma once

#include "core/bootstrap.hpp"

namespace pgas {

// However the process exits, it tells this launcher last of all.
void take_leave_of(Bootstrap* launcher) noexcept;

// Leaves as after a call to exit(): handlers run, and files are flushed.
[[noreturn]] void leave_normally(int status);

// Flushes the standard streams and stdio's files, and leaves without running the program's code.
[[noreturn]] void leave_at_once(int status) noexcept;

// For the bootstrap's thread, when it learns that the job is over.
void on_job_ended(Ending ending);

// For a thread that waits in the library, and so is in a fit state to call exit().
void leave_if_job_is_over();

bool in_global_exit() noexcept;

// Whether this thread is running the program's exit handlers after a global exit.
bool leaving() noexcept;

}  // namespace pgas
