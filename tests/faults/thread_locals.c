// The C library takes this out of every thread's stack, which by default has only 8 MiB.
_Thread_local char large_thread_local[24 << 20];
