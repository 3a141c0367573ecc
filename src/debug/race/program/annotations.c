/* ThreadSanitizer's annotations. LLVM's OpenMP runtime describes its synchronization by these, if
 * it finds them in the executable, and so may a program. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hooks.h"

#define EXPORTED __attribute__((visibility("default")))

void __tsan_release(void* object) {
  pgas_race_event_v1((uintptr_t)object, 0, 0, 0, PGAS_RACE_RELEASE);
}
void __tsan_acquire(void* object) {
  pgas_race_event_v1((uintptr_t)object, 0, 0, 0, PGAS_RACE_ACQUIRE);
}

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

/* By this call Archer asks whether a sanitizer is there. */
EXPORTED int RunningOnValgrind(void) { return 0; }

/* The OpenMP runtime calls this as it starts. Archer lies beside it, where the loader may not look.
 */
EXPORTED __attribute__((weak)) void* ompt_start_tool(unsigned version, const char* name) {
  Dl_info runtime;
  char directory[PATH_MAX];
  char path[PATH_MAX + sizeof "/libarcher.so"];
  if (dladdr(name, &runtime) == 0 || realpath(runtime.dli_fname, directory) == NULL) return NULL;
  *strrchr(directory, '/') = 0;
  snprintf(path, sizeof path, "%s/libarcher.so", directory);
  void* archer = dlopen(path, RTLD_LAZY);
  void* (*start)(unsigned, const char*) = NULL;
  if (archer != NULL) *(void**)&start = dlsym(archer, "ompt_start_tool");
  setenv("TSAN_OPTIONS", "ignore_noninstrumented_modules=1", 0); /* Or Archer prints a warning. */
  return start != NULL ? start(version, name) : NULL;
}
