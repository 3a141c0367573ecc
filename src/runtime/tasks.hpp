// Lets the program's task scheduler run while one of its threads waits.
#pragma once

#include <shmemx.h>

namespace pgas::tasks {

// For the calling thread, whether or not a job is running.
void set_yield_hook(shmemx_yield_hook hook, void* user) noexcept;

// Calls this thread's hook if it has one and may yield, and returns whether other tasks are ready.
bool run_others();

}  // namespace pgas::tasks
