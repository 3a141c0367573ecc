/* The language's atomics, which their hooks must also carry out. The strongest order does for all.
 */
#pragma once

#include "hooks.h"

#define STORING \
  pgas_race_event_v1((uintptr_t)at, sizeof *at, SITE, (uintptr_t)order, PGAS_RACE_ATOMIC_STORING)
#define LOADED \
  pgas_race_event_v1((uintptr_t)at, sizeof *at, SITE, (uintptr_t)order, PGAS_RACE_ATOMIC_LOADED)

#define UPDATE(bits, T, name, builtin)                                 \
  T __tsan_atomic##bits##_##name(volatile T* at, T value, int order) { \
    STORING;                                                           \
    const T old = __atomic_##builtin(at, value, __ATOMIC_SEQ_CST);     \
    LOADED;                                                            \
    return old;                                                        \
  }

/* `old` points to the expected value, and then to the one that was found. */
#define COMPARE_EXCHANGE(bits, T, name, Result, Expected, old, result)                             \
  Result __tsan_atomic##bits##_compare_exchange_##name(volatile T* at, Expected expected, T value, \
                                                       int order, int order_on_failure) {          \
    STORING;                                                                                       \
    const int swapped =                                                                            \
        __atomic_compare_exchange_n(at, old, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);        \
    if (!swapped) order = order_on_failure;                                                        \
    LOADED;                                                                                        \
    return result;                                                                                 \
  }

#define ATOMICS(bits, T)                                                 \
  T __tsan_atomic##bits##_load(const volatile T* at, int order) {        \
    const T value = __atomic_load_n(at, __ATOMIC_SEQ_CST);               \
    LOADED;                                                              \
    return value;                                                        \
  }                                                                      \
  void __tsan_atomic##bits##_store(volatile T* at, T value, int order) { \
    STORING;                                                             \
    __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                       \
  }                                                                      \
  UPDATE(bits, T, exchange, exchange_n)                                  \
  UPDATE(bits, T, fetch_add, fetch_add)                                  \
  UPDATE(bits, T, fetch_sub, fetch_sub)                                  \
  UPDATE(bits, T, fetch_and, fetch_and)                                  \
  UPDATE(bits, T, fetch_or, fetch_or)                                    \
  UPDATE(bits, T, fetch_xor, fetch_xor)                                  \
  UPDATE(bits, T, fetch_nand, fetch_nand)                                \
  COMPARE_EXCHANGE(bits, T, strong, int, T*, expected, swapped)          \
  COMPARE_EXCHANGE(bits, T, weak, int, T*, expected, swapped)            \
  COMPARE_EXCHANGE(bits, T, val, T, T, &expected, expected)
