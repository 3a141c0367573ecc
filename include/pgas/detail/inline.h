/* Puts, gets and atomics of one element, done in the caller if the target is mapped. All else, and
 * so every error, is left to the library. Not an interface: define PGAS_INLINE before <shmem.h>. */
#ifndef PGAS_DETAIL_INLINE_H
#define PGAS_DETAIL_INLINE_H

#include "inline_map.h"

#define PGAS_NAME(name) p##name
#include "functions.h"
#undef PGAS_NAME

/* Such a definition is used only for inlining: the function's address stays the library's. */
#define PGAS_INLINED extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

#ifdef __cplusplus
extern "C" {
#endif

PGAS_INLINED int pgas_inline_holds(const struct pgas_inline_segment* segment, uintptr_t address) {
  return address - segment->start < __atomic_load_n(&segment->bytes, __ATOMIC_RELAXED);
}

PGAS_INLINED int pgas_inline_reach(const struct pgas_inline_segment* segment, uintptr_t* address,
                                   int pe, int long_atomic) {
  const struct pgas_inline_peer* peer = &segment->peers[(unsigned)pe % PGAS_INLINE_PEERS];
  *address += peer->distance;
  return (long_atomic ? peer->pe_for_long_atomics : peer->pe) == pe;
}

/* If it returns true, it has turned the address of our copy into that of `pe`'s. */
PGAS_INLINED int pgas_inline_find(uintptr_t* address, int pe, int long_atomic) {
  const struct pgas_inline_map* map = &pgas_inline_map_v1;
  if (__builtin_expect(pgas_inline_holds(&map->heap, *address), 1)) {
    return pgas_inline_reach(&map->heap, address, pe, long_atomic);
  }
  return pgas_inline_holds(&map->globals, *address) &&
         pgas_inline_reach(&map->globals, address, pe, long_atomic);
}

/* Later accesses may not pass a get. On x86-64 a fence would only hold the compiler back. */
#ifdef __x86_64__
#define PGAS_INLINE_COMPLETE_LOADS (void)0
#else
#define PGAS_INLINE_COMPLETE_LOADS __atomic_thread_fence(__ATOMIC_ACQUIRE)
#endif

/* clang-format off */

/* `work` has the target as `at`. RETURN is `return`, or nothing for a call with no result. */
#define PGAS_INLINE_CALL(name, T, atomic, R, RETURN, target, parameters, arguments, work) \
  PGAS_INLINED R shmem##name parameters { \
    uintptr_t address = (uintptr_t)target; \
    if (__builtin_expect(pgas_inline_find(&address, pe, atomic && sizeof(T) == 8), 1)) { \
      T* at = (T*)address; \
      RETURN __extension__({ work; }); \
    } else { \
      RETURN pshmem##name arguments; \
    } \
  }
#define PGAS_INLINE_UPDATE(name, T, atomic, R, RETURN, work) \
  PGAS_INLINE_CALL(name, T, atomic, R, RETURN, dest, (T* dest, T value, int pe), \
                   (dest, value, pe), work)
#define PGAS_INLINE_READ(name, T, atomic, work) \
  PGAS_INLINE_CALL(name, T, atomic, T, return, source, (const T* source, int pe), (source, pe), work)

/* The prefetch lets a cache miss begin while earlier atomics still hold the processor up. */
#define PGAS_INLINE_MODIFY(op, operand) \
  __builtin_prefetch(at, 1); __atomic_fetch##op(at, operand, __ATOMIC_ACQ_REL)
#define PGAS_INLINE_OPERATOR(plain, fetching, T, op) \
  PGAS_INLINE_UPDATE(plain, T, 1, void, , PGAS_INLINE_MODIFY(op, value)) \
  PGAS_INLINE_UPDATE(fetching, T, 1, T, return, PGAS_INLINE_MODIFY(op, value))

#define PGAS_INLINE_RMA(unused, N, T) \
  PGAS_INLINE_UPDATE(N##_p, T, 0, void, , *(volatile T*)at = value; (void)0) \
  PGAS_INLINE_READ(N##_g, T, 0, T found = *(volatile T*)at; PGAS_INLINE_COMPLETE_LOADS; found)

#define PGAS_INLINE_STANDARD_AMO(unused, N, T) \
  PGAS_INLINE_OPERATOR(N##_atomic_add, N##_atomic_fetch_add, T, _add) \
  PGAS_INLINE_CALL(N##_atomic_inc, T, 1, void, , dest, (T* dest, int pe), (dest, pe), \
                   PGAS_INLINE_MODIFY(_add, 1)) \
  PGAS_INLINE_CALL(N##_atomic_fetch_inc, T, 1, T, return, dest, (T* dest, int pe), (dest, pe), \
                   PGAS_INLINE_MODIFY(_add, 1)) \
  PGAS_INLINE_CALL(N##_atomic_compare_swap, T, 1, T, return, dest, \
                   (T* dest, T cond, T value, int pe), (dest, cond, value, pe), \
                   __atomic_compare_exchange_n(at, &cond, value, 0, __ATOMIC_ACQ_REL, \
                                               __ATOMIC_ACQUIRE); cond)

#define PGAS_INLINE_EXTENDED_AMO(unused, N, T) \
  PGAS_INLINE_READ(N##_atomic_fetch, T, 1, T old; __atomic_load(at, &old, __ATOMIC_ACQUIRE); old) \
  PGAS_INLINE_UPDATE(N##_atomic_set, T, 1, void, , __atomic_store(at, &value, __ATOMIC_RELEASE)) \
  PGAS_INLINE_UPDATE(N##_atomic_swap, T, 1, T, return, \
                     T old; __atomic_exchange(at, &value, &old, __ATOMIC_ACQ_REL); old)

#define PGAS_INLINE_BITWISE_AMO(unused, N, T) \
  PGAS_INLINE_OPERATOR(N##_atomic_and, N##_atomic_fetch_and, T, _and) \
  PGAS_INLINE_OPERATOR(N##_atomic_or, N##_atomic_fetch_or, T, _or) \
  PGAS_INLINE_OPERATOR(N##_atomic_xor, N##_atomic_fetch_xor, T, _xor)

PGAS_RMA_TYPES(PGAS_INLINE_RMA, )
PGAS_AMO_TYPES(PGAS_INLINE_STANDARD_AMO, )
PGAS_EXTENDED_AMO_TYPES(PGAS_INLINE_EXTENDED_AMO, )
PGAS_BITWISE_AMO_TYPES(PGAS_INLINE_BITWISE_AMO, )

/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
