// Lets the program's task scheduler run while one of its threads waits.
#pragma once

#include <shmemx.h>

namespace pgas::tasks {

// For the calling thread, whether or not a job is running.
void set_yield_hook(shmemx_yield_hook hook, void* user) noexcept;

// For a job that has just started, after hooks may have been set.
void admit_to_running_job() noexcept;

}  // namespace pgas::tasks
