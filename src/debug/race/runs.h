/* Between the hooks that `oshcc --race` links into a program, and the library. Not an interface.
 *
 * A run is the adjacent bytes that one load or store of the program has touched since its thread
 * last synchronized. The hooks lengthen runs by themselves, and call the library for all else. */
#ifndef PGAS_DEBUG_RACE_RUNS_H
#define PGAS_DEBUG_RACE_RUNS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming): these are names of the library's C interface. */
struct pgas_race_run {
  uintptr_t site; /* The hook's return address, or 0 if the run is free. */
  uintptr_t start;
  uintptr_t end;
  uintptr_t origin; /* For the library alone. */
};

enum { PGAS_RACE_RUNS = 512 };
#define PGAS_RACE_RUN_OF(site) ((site) / 4 % PGAS_RACE_RUNS)

enum pgas_race_event {
  PGAS_RACE_INSTRUMENTED,
  PGAS_RACE_LOAD,
  PGAS_RACE_STORE,
  PGAS_RACE_VOLATILE_LOAD,
  PGAS_RACE_VOLATILE_STORE,
  /* These three take a memory order as `detail`. The first precedes its operation. */
  PGAS_RACE_ATOMIC_STORING,
  PGAS_RACE_ATOMIC_LOADED,
  PGAS_RACE_FENCE,
  /* For another runtime's annotations of the object at `start`. */
  PGAS_RACE_RELEASE,
  PGAS_RACE_ACQUIRE
};
/* NOLINTEND(readability-identifier-naming) */

/* Whether this process has ever run under --race. */
extern __attribute__((visibility("default"))) int pgas_race_is_on_v1;

/* For a load or a store, `detail` is the address of the thread's pointer to its runs, which the
 * library sets. */
__attribute__((visibility("default"))) void pgas_race_event_v1(uintptr_t start, uintptr_t bytes,
                                                               uintptr_t site, uintptr_t detail,
                                                               enum pgas_race_event event);

#ifdef __cplusplus
}
#endif

#endif
