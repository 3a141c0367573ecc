/* What the C examples share: arguments, memory and a clock. Every PE makes the same calls. */
#ifndef PGAS_EXAMPLES_COMMON_H
#define PGAS_EXAMPLES_COMMON_H

#include <shmem.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Ends the job for a reason that all PEs have found. One of them reports it. */
static inline _Noreturn void stop(const char* format, ...) {
  if (shmem_my_pe() == 0) {
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
  }
  shmem_finalize();
  exit(EXIT_FAILURE);
}

static inline long parse_argument(const char* name, const char* text, long least, long most) {
  char* end = NULL;
  const long value = strtol(text, &end, 10);
  if (end == text || *end != '\0' || value < least || value > most) {
    stop("%s must be a whole number from %ld to %ld, not '%s'", name, least, most, text);
  }
  return value;
}

static inline void* symmetric_zeros(size_t count, size_t size) {
  void* block = shmem_calloc(count, size);
  if (!block) stop("no room for %zu bytes in the symmetric heap", count * size);
  return block;
}

static inline double seconds_now(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
