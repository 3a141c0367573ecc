#include "hurry.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const char* _Atomic hurried_name;
// C++ reads the clock after a wait, to learn whether it has timed out.
static _Thread_local struct timespec next_reading;

void hurry_thread(const char* name) { hurried_name = name; }

static int is_hurried(void) {
  const char* wanted = hurried_name;
  char own[16];
  return wanted != NULL && pthread_getname_np(pthread_self(), own, sizeof own) == 0 &&
         strcmp(own, wanted) == 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they replace the C library's.
int clock_gettime(clockid_t clock, struct timespec* now) {
  if (next_reading.tv_sec == 0) return (int)syscall(SYS_clock_gettime, clock, now);
  *now = next_reading;
  next_reading.tv_sec = 0;
  return 0;
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const struct timespec* deadline) {
  if (is_hurried()) {
    next_reading = *deadline;
    return ETIMEDOUT;
  }
  __typeof__(pthread_cond_clockwait)* real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "pthread_cond_clockwait");
  return real(condition, mutex, clock, deadline);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
