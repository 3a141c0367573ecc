/* Loads and stores. */
#include "hooks.h"

static struct pgas_race_run free_runs[PGAS_RACE_RUNS];
__thread __attribute__((tls_model("initial-exec"))) struct pgas_race_run* pgas_race_runs =
    free_runs;

static inline void lengthen_run(const void* start, size_t bytes, uintptr_t site,
                                enum pgas_race_event event) {
  struct pgas_race_run* run = &pgas_race_runs[PGAS_RACE_RUN_OF(site)];
  const uintptr_t address = (uintptr_t)start;
  if (__builtin_expect(run->site == site, 1)) {
    if (__builtin_expect(address == run->end, 1)) {
      run->end = address + bytes;
      return;
    }
    if (address >= run->start && address + bytes <= run->end) return;
  }
  tell_of_access(start, bytes, site, event);
}

#define HOOK(name, how, bytes, event) \
  void __tsan_##name(void* start) { how(start, bytes, SITE, PGAS_RACE_##event); }
#define HOOKS(prefix, bytes)                                               \
  HOOK(prefix##read##bytes, lengthen_run, bytes, LOAD)                     \
  HOOK(prefix##write##bytes, lengthen_run, bytes, STORE)                   \
  HOOK(prefix##volatile_read##bytes, tell_of_access, bytes, VOLATILE_LOAD) \
  HOOK(prefix##volatile_write##bytes, tell_of_access, bytes, VOLATILE_STORE)
#define HOOKS_OF_ALL_SIZES(prefix) \
  HOOKS(prefix, 1) HOOKS(prefix, 2) HOOKS(prefix, 4) HOOKS(prefix, 8) HOOKS(prefix, 16)

HOOKS_OF_ALL_SIZES()
HOOKS_OF_ALL_SIZES(unaligned_)
HOOK(vptr_read, lengthen_run, sizeof(void*), LOAD)
HOOK(vptr_update, lengthen_run, sizeof(void*), STORE)

void __tsan_read_range(void* start, size_t bytes) {
  lengthen_run(start, bytes, SITE, PGAS_RACE_LOAD);
}
void __tsan_write_range(void* start, size_t bytes) {
  lengthen_run(start, bytes, SITE, PGAS_RACE_STORE);
}

void __tsan_init(void) { pgas_race_event_v1(0, 0, 0, 0, PGAS_RACE_INSTRUMENTED); }

/* Reports have no call stacks. Clang calls these two even so, from a function that it leaves alone.
 */
void __tsan_func_entry(void* caller) { (void)caller; }
void __tsan_func_exit(void) {}
