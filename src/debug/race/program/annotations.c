/* ThreadSanitizer's annotations. LLVM's OpenMP runtime describes its synchronization by these, if
 * it finds them in the executable, and so may a program. */
#include <stdlib.h>

#include "hooks.h"

#define EXPORTED __attribute__((visibility("default")))

void __tsan_release(void* object) {
  pgas_race_event_v1((uintptr_t)object, 0, 0, 0, PGAS_RACE_RELEASE);
}
void __tsan_acquire(void* object) {
  pgas_race_event_v1((uintptr_t)object, 0, 0, 0, PGAS_RACE_ACQUIRE);
}

/* NOLINTBEGIN(readability-identifier-naming): the names are ThreadSanitizer's. */
#define ANNOTATION(name, effect)                                           \
  EXPORTED void Annotate##name(const char* file, int line, void* object) { \
    (void)file, (void)line, effect(object);                                \
  }

ANNOTATION(HappensBefore, __tsan_release)
ANNOTATION(HappensAfter, __tsan_acquire)

/* These concern only the runtime's own memory, on which it makes no call of ours. */
ANNOTATION(IgnoreWritesBegin, (void))
ANNOTATION(IgnoreWritesEnd, (void))
ANNOTATION(NewMemory, (void))

/* By this call Archer asks whether a sanitizer is there. Without the option it prints a warning. */
EXPORTED int RunningOnValgrind(void) {
  setenv("TSAN_OPTIONS", "ignore_noninstrumented_modules=1", 0);
  return 0;
}
/* NOLINTEND(readability-identifier-naming) */
