/* The compiler's -fsanitize=thread calls these hooks. They are linked into the program in place of
 * ThreadSanitizer's, so that each is one direct call. */
#pragma once

#include <stddef.h>

#include "debug/race/runs.h"

#define SITE ((uintptr_t)__builtin_return_address(0))

/* The calling thread's runs, or free ones until the library gives it some. */
extern __thread __attribute__((tls_model("initial-exec"),
                               visibility("hidden"))) struct pgas_race_run* pgas_race_runs;

static inline void tell_of_access(const volatile void* start, size_t bytes, uintptr_t site,
                                  enum pgas_race_event event) {
  if (!__atomic_load_n(&pgas_race_is_on_v1, __ATOMIC_RELAXED)) return;
  pgas_race_event_v1((uintptr_t)start, bytes, site, (uintptr_t)&pgas_race_runs, event);
}
