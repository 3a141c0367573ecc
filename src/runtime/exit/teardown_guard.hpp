// After a global exit, a PE's exit handlers and destructors may run while its threads still
// compute. These guards keep a crash or hang there from changing the job's status or its end time.
#pragma once

namespace pgas {

// From now on a thread that crashes stops for good. If it is the calling thread, it reports the
// signal and calls `go_on`, which must not return.
void survive_crashes(void (*go_on)());

// Has another thread call `give_up` after kTimeToExit. Time in which this process is stopped, or
// waits for its output to be read, does not count.
void limit_time_to_exit(void (*give_up)());

}  // namespace pgas
