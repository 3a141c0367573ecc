/* memcpy and its kin, which the linker's --wrap sends here. The list is in ../CMakeLists.txt. */
#include "hooks.h"

size_t __real_strlen(const char* text);
size_t __real_strnlen(const char* text, size_t most);

#define READ(start, bytes) tell_of_access(start, bytes, SITE, PGAS_RACE_LOAD)
#define WRITE(start, bytes) tell_of_access(start, bytes, SITE, PGAS_RACE_STORE)
#define COPY(bytes) READ(source, bytes), WRITE(dest, bytes)

#define WRAP(Result, name, parameters, arguments, accesses) \
  Result __real_##name parameters;                          \
  Result __wrap_##name parameters {                         \
    accesses;                                               \
    return __real_##name arguments;                         \
  }

#define WRAP_WITH_A_SIZE(name, Source, accesses) \
  WRAP(void*, name, (void* dest, Source source, size_t bytes), (dest, source, bytes), accesses)

static size_t at_most(size_t length, size_t most) { return length < most ? length + 1 : most; }

/* The bytes that strcmp looks at. */
static size_t compared(const char* one, const char* other, size_t most) {
  size_t equal = 0;
  while (equal < most && one[equal] != 0 && one[equal] == other[equal]) ++equal;
  return at_most(equal, most);
}

#define COMPARE(bytes) READ(one, bytes), READ(other, bytes)

/* clang-format off */
WRAP_WITH_A_SIZE(memcpy, const void*, (COPY(bytes)))
WRAP_WITH_A_SIZE(memmove, const void*, (COPY(bytes)))
WRAP_WITH_A_SIZE(mempcpy, const void*, (COPY(bytes)))
WRAP_WITH_A_SIZE(memset, int, (WRITE(dest, bytes)))
WRAP_WITH_A_SIZE(strncpy, const char*,
                 (READ(source, at_most(__real_strnlen(source, bytes), bytes)), WRITE(dest, bytes)))
WRAP(char*, strcpy, (char* dest, const char* source), (dest, source), (COPY(__real_strlen(source) + 1)))
WRAP(int, memcmp, (const void* one, const void* other, size_t bytes), (one, other, bytes), (COMPARE(bytes)))
WRAP(int, bcmp, (const void* one, const void* other, size_t bytes), (one, other, bytes), (COMPARE(bytes)))
WRAP(int, strcmp, (const char* one, const char* other), (one, other), (COMPARE(compared(one, other, SIZE_MAX))))
WRAP(int, strncmp, (const char* one, const char* other, size_t most), (one, other, most),
     (COMPARE(compared(one, other, most))))
WRAP(size_t, strlen, (const char* text), (text), (READ(text, __real_strlen(text) + 1)))
WRAP(size_t, strnlen, (const char* text, size_t most), (text, most),
     (READ(text, at_most(__real_strnlen(text, most), most))))
/* clang-format on */

/* Newer versions of Clang call these in place of the C library's. */
void* __tsan_memcpy(void* dest, const void* source, size_t bytes)
    __attribute__((alias("__wrap_memcpy")));
void* __tsan_memmove(void* dest, const void* source, size_t bytes)
    __attribute__((alias("__wrap_memmove")));
void* __tsan_memset(void* dest, int source, size_t bytes) __attribute__((alias("__wrap_memset")));
