// Gives a forked child global variables of its own.
#pragma once

#include "shm/shared_globals.hpp"

namespace pgas::shm {

// Null unless this process's variables are in shared memory.
extern constinit const SharedGlobals* moved_globals;

// None of these allocates, and no code that writes a global variable may run between them.
void before_fork() noexcept;
void after_fork_in_parent() noexcept;
void after_fork_in_child() noexcept;

// Has every fork call the three above, or throws. The shared library does that in
// shm/fork_handlers.cpp, and the static one in static/fork.cpp.
void intercept_forks();

}  // namespace pgas::shm
