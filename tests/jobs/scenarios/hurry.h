// Lets a test reach a long time limit at once.
#pragma once

// From now on, each timed wait for a condition variable by the thread of this name times out at
// once. A wait that has already begun takes its time.
void hurry_thread(const char* name);
