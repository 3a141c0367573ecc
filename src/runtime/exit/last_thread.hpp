#pragma once

namespace pgas {

// A process exits with 0 when its last thread ends, as after a pthread_exit in main. This keeps
// that so, although the library's threads go on. It is for the thread that calls the first init.
void exit_after_the_programs_last_thread();

}  // namespace pgas
