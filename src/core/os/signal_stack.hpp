// Stacks for signal handlers, without which none can run after a stack overflow.
#pragma once

namespace pgas {

// Gives the calling thread such a stack until it ends, unless it has one or there is no memory.
void provide_signal_stack() noexcept;

// Has each thread that the executable or a loaded library starts from now on call that. It does
// nothing in a static program, or if a sanitizer or the like has taken over pthread_create.
void provide_signal_stacks_to_new_threads();

}  // namespace pgas
