#pragma once

namespace pgas {

// A process exits with 0 when its last thread ends, as after a pthread_exit in main. This keeps
// that behaviour although the library's threads still run. The thread of the first init calls it.
void exit_after_the_programs_last_thread();

}  // namespace pgas
