/* Calls every generic name on every type. Compiled twice: as C11 for the _Generic macros, and as
 * C++ for the overloads. The typed calls have their own tests, so these only need to show that each
 * name leads to the right one. */
#ifndef PGAS_TESTS_SHMEM_GENERIC_CALLS_H
#define PGAS_TESTS_SHMEM_GENERIC_CALLS_H

#include <shmem.h>

#include "generic_test.h"

#define CHECK(T, condition) expect_generic(condition, #T, #condition)

/* Calls go to this PE itself, whose number differs on the context. */
#define PLAIN(name, ...) name(__VA_ARGS__, shmem_my_pe())
#define ON_CTX(name, ...) name(setup->ctx, __VA_ARGS__, setup->rank)
#define SETTLE() (shmem_quiet(), shmem_ctx_quiet(setup->ctx))
#define HOLDS(array, a, b, c, d) \
  (SETTLE(), array[0] == (a) && array[1] == (b) && array[2] == (c) && array[3] == (d))

/* clang-format off */
#define CHECK_RMA(T, VIA) { \
  T* x = (T*)setup->first; \
  const T* readonly = x; \
  uint64_t* signal = (uint64_t*)setup->second; \
  const T source[] = {1, 2, 3, 4}; \
  T got[] = {0, 0, 0, 0}; \
  *signal = 0; \
  VIA(shmem_put, x, source, 4); CHECK(T, HOLDS(x, 1, 2, 3, 4)); \
  VIA(shmem_p, x, 9); CHECK(T, HOLDS(x, 9, 2, 3, 4)); \
  VIA(shmem_put_nbi, x + 1, source, 2); CHECK(T, HOLDS(x, 9, 1, 2, 4)); \
  VIA(shmem_iput, x, source + 2, 2, 1, 2); CHECK(T, HOLDS(x, 3, 1, 4, 4)); \
  VIA(shmem_ibput, x, source + 1, 3, 2, 2, 1); CHECK(T, HOLDS(x, 2, 3, 4, 4)); \
  VIA(shmem_put_signal, x + 3, source, 1, signal, 5, SHMEM_SIGNAL_ADD); \
  CHECK(T, HOLDS(x, 2, 3, 4, 1) && *signal == 5); \
  VIA(shmem_put_signal_nbi, x + 2, source + 1, 1, signal, 6, SHMEM_SIGNAL_SET); \
  CHECK(T, HOLDS(x, 2, 3, 2, 1) && *signal == 6); \
  CHECK(T, VIA(shmem_g, readonly + 1) == 3 && sizeof(VIA(shmem_g, x)) == sizeof(T)); \
  VIA(shmem_get, got, readonly, 2); CHECK(T, HOLDS(got, 2, 3, 0, 0)); \
  VIA(shmem_get_nbi, got + 3, readonly + 3, 1); CHECK(T, HOLDS(got, 2, 3, 0, 1)); \
  VIA(shmem_iget, got, readonly + 1, 1, 2, 2); CHECK(T, HOLDS(got, 3, 1, 0, 1)); \
  VIA(shmem_ibget, got + 1, readonly, 2, 2, 2, 1); CHECK(T, HOLDS(got, 3, 2, 3, 1)); \
}

#define WORD(T, value) T* x = (T*)setup->first; T got = 0; *x = value
#define BECAME(value) (SETTLE(), *x == (value))

#define CHECK_EXTENDED_AMO(T, VIA) { \
  WORD(T, 1); \
  const T* readonly = x; \
  CHECK(T, VIA(shmem_atomic_fetch, readonly) == 1); \
  VIA(shmem_atomic_set, x, 2); CHECK(T, BECAME(2)); \
  VIA(shmem_atomic_fetch_nbi, &got, readonly); CHECK(T, BECAME(2) && got == 2); \
  CHECK(T, VIA(shmem_atomic_swap, x, 3) == 2 && BECAME(3)); \
  VIA(shmem_atomic_swap_nbi, &got, x, 4); CHECK(T, BECAME(4) && got == 3); \
}

#define CHECK_STANDARD_AMO(T, VIA) { \
  WORD(T, 1); \
  VIA(shmem_atomic_inc, x); CHECK(T, BECAME(2)); \
  CHECK(T, VIA(shmem_atomic_fetch_inc, x) == 2 && BECAME(3)); \
  VIA(shmem_atomic_fetch_inc_nbi, &got, x); CHECK(T, BECAME(4) && got == 3); \
  VIA(shmem_atomic_add, x, 7); CHECK(T, BECAME(11)); \
  CHECK(T, VIA(shmem_atomic_fetch_add, x, 7) == 11 && BECAME(18)); \
  VIA(shmem_atomic_fetch_add_nbi, &got, x, 7); CHECK(T, BECAME(25) && got == 18); \
  CHECK(T, VIA(shmem_atomic_compare_swap, x, 25, 5) == 25 && BECAME(5)); \
  VIA(shmem_atomic_compare_swap_nbi, &got, x, 5, 6); CHECK(T, BECAME(6) && got == 5); \
}

#define CHECK_BITS(T, VIA, op, result) { \
  WORD(T, 12); \
  VIA(shmem_atomic_##op, x, 10); CHECK(T, BECAME(result)); \
  *x = 12; CHECK(T, VIA(shmem_atomic_fetch_##op, x, 10) == 12 && BECAME(result)); \
  *x = 12; VIA(shmem_atomic_fetch_##op##_nbi, &got, x, 10); CHECK(T, BECAME(result) && got == 12); \
}
#define CHECK_BITWISE_AMO(T, VIA) \
  CHECK_BITS(T, VIA, and, 8) CHECK_BITS(T, VIA, or, 14) CHECK_BITS(T, VIA, xor, 6)

#define CHECK_OLD_EXTENDED_AMO(T) { \
  WORD(T, 1); \
  CHECK(T, PLAIN(shmem_fetch, x) == 1); \
  PLAIN(shmem_set, x, 2); CHECK(T, BECAME(2)); \
  got = PLAIN(shmem_swap, x, 3); CHECK(T, got == 2 && BECAME(3)); \
}

#define CHECK_OLD_STANDARD_AMO(T) { \
  WORD(T, 1); \
  PLAIN(shmem_inc, x); CHECK(T, BECAME(2)); \
  CHECK(T, PLAIN(shmem_finc, x) == 2 && BECAME(3)); \
  PLAIN(shmem_add, x, 7); CHECK(T, BECAME(10)); \
  CHECK(T, PLAIN(shmem_fadd, x, 7) == 10 && BECAME(17)); \
  got = PLAIN(shmem_cswap, x, 17, 5); CHECK(T, got == 17 && BECAME(5)); \
}

/* A wait that leads to the wrong call never returns. */
#define CHECK_WAIT(T) { \
  T* x = (T*)setup->first; \
  const T values[] = {9, 2}; \
  const int mask[] = {0, 0}; \
  size_t found[] = {9, 9}; \
  x[0] = 1; x[1] = 2; \
  shmem_wait_until(x, SHMEM_CMP_EQ, 1); \
  shmem_wait_until_all(x, 2, mask, SHMEM_CMP_LE, 2); \
  shmem_wait_until_all_vector(x, 2, mask, SHMEM_CMP_LE, values); \
  CHECK(T, shmem_wait_until_any(x, 2, mask, SHMEM_CMP_EQ, 2) == 1); \
  CHECK(T, shmem_wait_until_any_vector(x, 2, mask, SHMEM_CMP_LT, values) == 0); \
  CHECK(T, shmem_wait_until_some(x, 2, found, mask, SHMEM_CMP_EQ, 1) == 1 && found[0] == 0); \
  CHECK(T, shmem_wait_until_some_vector(x, 2, found, mask, SHMEM_CMP_LE, values) == 2); \
  CHECK(T, shmem_test(x, SHMEM_CMP_EQ, 1) == 1 && shmem_test(x, SHMEM_CMP_EQ, 2) == 0); \
  CHECK(T, shmem_test_all(x, 2, mask, SHMEM_CMP_EQ, 2) == 0); \
  CHECK(T, shmem_test_all_vector(x, 2, mask, SHMEM_CMP_EQ, values) == 0); \
  CHECK(T, shmem_test_any(x, 2, mask, SHMEM_CMP_GT, 2) == SIZE_MAX); \
  CHECK(T, shmem_test_any_vector(x, 2, mask, SHMEM_CMP_GT, values) == SIZE_MAX); \
  CHECK(T, shmem_test_some(x, 2, found, mask, SHMEM_CMP_GT, 2) == 0); \
  CHECK(T, shmem_test_some_vector(x, 2, found, mask, SHMEM_CMP_GT, values) == 0); \
}

/* On a team of one or two. Rank 0 gives {12, 1, 2} and rank 1 gives {10, 3, 4}. */
#define OPERANDS(T) \
  T* dest = (T*)setup->first; \
  T* source = (T*)setup->second; \
  const int rank = shmem_team_my_pe(setup->pair); \
  const int last = shmem_team_n_pes(setup->pair) - 1; \
  shmem_sync(setup->pair); \
  source[0] = rank ? 10 : 12; source[1] = rank ? 3 : 1; source[2] = rank ? 4 : 2
#define COLLECTIVE(T, name, index, alone, paired, ...) \
  dest[index] = 99; \
  shmem_sync(setup->pair); \
  CHECK(T, name(setup->pair, dest, source, __VA_ARGS__) == 0 && \
           dest[index] == (T)(last ? (paired) : (alone)))

#define CHECK_MOVEMENT(T) { \
  OPERANDS(T); \
  COLLECTIVE(T, shmem_broadcast, 0, 12, 10, 1, last); \
  COLLECTIVE(T, shmem_collect, 2 * last, 12, 3, 1 + rank); \
  COLLECTIVE(T, shmem_fcollect, last, 12, 10, 1); \
  COLLECTIVE(T, shmem_alltoall, last, 12, rank ? 3 : 10, 1); \
  COLLECTIVE(T, shmem_alltoalls, 3 * last, 12, rank ? 4 : 10, 3, 2, 1); \
  COLLECTIVE(T, shmem_max_reduce, 1, 1, 3, 2); \
  COLLECTIVE(T, shmem_min_reduce, 0, 12, 10, 1); \
}

#define CHECK_ARITHMETIC(T) { \
  OPERANDS(T); \
  COLLECTIVE(T, shmem_sum_reduce, 0, 12, 22, 1); \
  COLLECTIVE(T, shmem_prod_reduce, 0, 12, 120, 1); \
  COLLECTIVE(T, shmem_sum_inscan, 0, 12, rank ? 22 : 12, 1); \
  COLLECTIVE(T, shmem_sum_exscan, 0, 0, rank ? 12 : 0, 1); \
}

#define CHECK_BITWISE_REDUCE(T) { \
  OPERANDS(T); \
  COLLECTIVE(T, shmem_and_reduce, 0, 12, 8, 1); \
  COLLECTIVE(T, shmem_or_reduce, 0, 12, 14, 1); \
  COLLECTIVE(T, shmem_xor_reduce, 0, 12, 6, 1); \
}

/* The other types of the standard's tables are typedefs of these. */
#define SIGNED_WORDS(X) X(int) X(long) X(long long)
#define UNSIGNED_WORDS(X) X(unsigned int) X(unsigned long) X(unsigned long long)
#define WORDS(X) SIGNED_WORDS(X) UNSIGNED_WORDS(X)
#define BITWISE_WORDS(X) UNSIGNED_WORDS(X) X(int32_t) X(int64_t)
#define FLOATS(X) X(float) X(double)
#define SHORTS(X) X(short) X(unsigned short)
#define REALS(X) \
  WORDS(X) FLOATS(X) SHORTS(X) X(char) X(signed char) X(unsigned char) X(long double)
__extension__ typedef float _Complex ComplexFloat;
__extension__ typedef double _Complex ComplexDouble;

#define RMA(T) CHECK_RMA(T, PLAIN) CHECK_RMA(T, ON_CTX)
#define STANDARD_AMO(T) CHECK_STANDARD_AMO(T, PLAIN) CHECK_STANDARD_AMO(T, ON_CTX)
#define EXTENDED_AMO(T) CHECK_EXTENDED_AMO(T, PLAIN) CHECK_EXTENDED_AMO(T, ON_CTX)
#define BITWISE_AMO(T) CHECK_BITWISE_AMO(T, PLAIN) CHECK_BITWISE_AMO(T, ON_CTX)

static inline void check_transfers(const struct GenericSetup* setup) {
  REALS(RMA)
}

static inline void check_atomics(const struct GenericSetup* setup) {
  WORDS(STANDARD_AMO)
  WORDS(EXTENDED_AMO) FLOATS(EXTENDED_AMO)
  BITWISE_WORDS(BITWISE_AMO)
  SIGNED_WORDS(CHECK_OLD_STANDARD_AMO)
  SIGNED_WORDS(CHECK_OLD_EXTENDED_AMO) FLOATS(CHECK_OLD_EXTENDED_AMO)
}

static inline void check_waits(const struct GenericSetup* setup) {
  WORDS(CHECK_WAIT) SHORTS(CHECK_WAIT)
}

static inline void check_collectives(const struct GenericSetup* setup) {
  REALS(CHECK_MOVEMENT)
  REALS(CHECK_ARITHMETIC) CHECK_ARITHMETIC(ComplexFloat) CHECK_ARITHMETIC(ComplexDouble)
  BITWISE_WORDS(CHECK_BITWISE_REDUCE) CHECK_BITWISE_REDUCE(int8_t) CHECK_BITWISE_REDUCE(int16_t)
  CHECK_BITWISE_REDUCE(unsigned char) CHECK_BITWISE_REDUCE(unsigned short)
}
/* clang-format on */

static inline void check_signals(const struct GenericSetup* setup) {
  uint64_t* x = (uint64_t*)setup->first;
  PLAIN(shmem_signal_set, x, 3);
  CHECK(uint64_t, BECAME(3));
  PLAIN(shmem_signal_add, x, 3);
  CHECK(uint64_t, BECAME(6));
  ON_CTX(shmem_signal_set, x, 5);
  CHECK(uint64_t, BECAME(5));
  ON_CTX(shmem_signal_add, x, 5);
  CHECK(uint64_t, BECAME(10));
}

static inline void check_sync(void) {
  static long psync[SHMEM_BARRIER_SYNC_SIZE] = {SHMEM_SYNC_VALUE};
  static int arrivals = 0;
  shmem_atomic_fetch_inc(&arrivals, 0);
  shmem_sync(0, 0, shmem_n_pes(), psync);
  CHECK(int, shmem_atomic_fetch(&arrivals, 0) == shmem_n_pes());
  CHECK(int, shmem_sync(SHMEM_TEAM_WORLD) == 0);
}

static inline void check_generic_calls(const struct GenericSetup* setup) {
  check_transfers(setup);
  check_atomics(setup);
  check_signals(setup);
  check_waits(setup);
  check_sync();
  check_collectives(setup);
}

#endif
