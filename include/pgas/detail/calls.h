/* The signature of every typed or sized call, written once. Not an interface: include <shmem.h>.
 *
 * The C declarations, their pshmem_ twins, the C++ overloads and the library's definitions all
 * expand from these rows:
 *
 *   F(name after "shmem", generic name after "shmem", element, result, (parameters), (arguments))
 */
#ifndef PGAS_DETAIL_CALLS_H
#define PGAS_DETAIL_CALLS_H

#include "types.h"

#define PGAS_UNWRAP(...) __VA_ARGS__

/* clang-format off */

/* ---- Remote memory access. P is what the pointers point to: T, or void. ---- */

#define PGAS_COPY_ROW(F, name, op, T, P) \
  F(name, op, T, void, (P *dest, const P *source, size_t nelems, int pe), \
    (dest, source, nelems, pe))
#define PGAS_SIGNAL_ROW(F, name, op, T, P) \
  F(name, op, T, void, \
    (P *dest, const P *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, \
     int pe), \
    (dest, source, nelems, sig_addr, signal, sig_op, pe))
#define PGAS_STRIDED_ROW(F, name, op, T, P) \
  F(name, op, T, void, \
    (P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
    (dest, source, dst, sst, nelems, pe))
#define PGAS_BLOCKS_ROW(F, name, op, T, P) \
  F(name, op, T, void, \
    (P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, \
     int pe), \
    (dest, source, dst, sst, bsize, nblocks, pe))

#define PGAS_CONTIGUOUS_ROWS(F, put, get, T, P) \
  PGAS_COPY_ROW(F, put, _put, T, P) \
  PGAS_COPY_ROW(F, get, _get, T, P) \
  PGAS_COPY_ROW(F, put##_nbi, _put_nbi, T, P) \
  PGAS_COPY_ROW(F, get##_nbi, _get_nbi, T, P) \
  PGAS_SIGNAL_ROW(F, put##_signal, _put_signal, T, P) \
  PGAS_SIGNAL_ROW(F, put##_signal_nbi, _put_signal_nbi, T, P)

#define PGAS_TYPED_RMA(F, N, T) \
  F(N##_p, _p, T, void, (T *dest, T value, int pe), (dest, value, pe)) \
  F(N##_g, _g, T, T, (const T *source, int pe), (source, pe)) \
  PGAS_CONTIGUOUS_ROWS(F, N##_put, N##_get, T, T) \
  PGAS_STRIDED_ROW(F, N##_iput, _iput, T, T) \
  PGAS_STRIDED_ROW(F, N##_iget, _iget, T, T) \
  PGAS_BLOCKS_ROW(F, N##_ibput, _ibput, T, T) \
  PGAS_BLOCKS_ROW(F, N##_ibget, _ibget, T, T)

#define PGAS_SIZED_RMA(F, bits, T) \
  PGAS_CONTIGUOUS_ROWS(F, _put##bits, _get##bits, T, void) \
  PGAS_STRIDED_ROW(F, _iput##bits, _iput, T, void) \
  PGAS_STRIDED_ROW(F, _iget##bits, _iget, T, void) \
  PGAS_BLOCKS_ROW(F, _ibput##bits, _ibput, T, void) \
  PGAS_BLOCKS_ROW(F, _ibget##bits, _ibget, T, void)

/* Each also has a shmem_ctx_ form. */
#define PGAS_RMA_CALLS(F) \
  PGAS_RMA_TYPES(PGAS_TYPED_RMA, F) \
  PGAS_SIZES(PGAS_SIZED_RMA, F) \
  PGAS_CONTIGUOUS_ROWS(F, _putmem, _getmem, Bits8, void)

/* ---- Atomics. R is the result: T, or void. ---- */

#define PGAS_FETCH_ROW(F, N, op, T) F(N##op, op, T, T, (const T *source, int pe), (source, pe))
#define PGAS_INCREMENT_ROW(F, N, op, T, R) F(N##op, op, T, R, (T *dest, int pe), (dest, pe))
#define PGAS_UPDATE_ROW(F, N, op, T, R) \
  F(N##op, op, T, R, (T *dest, T value, int pe), (dest, value, pe))
#define PGAS_COMPARE_ROW(F, N, op, T) \
  F(N##op, op, T, T, (T *dest, T cond, T value, int pe), (dest, cond, value, pe))
#define PGAS_FETCHING_ROWS(F, N, op, T) \
  PGAS_UPDATE_ROW(F, N, op, T, T) \
  F(N##op##_nbi, op##_nbi, T, void, (T *fetch, T *dest, T value, int pe), (fetch, dest, value, pe))

#define PGAS_STANDARD_AMO(F, N, T) \
  PGAS_UPDATE_ROW(F, N, _atomic_add, T, void) \
  PGAS_FETCHING_ROWS(F, N, _atomic_fetch_add, T) \
  PGAS_INCREMENT_ROW(F, N, _atomic_inc, T, void) \
  PGAS_INCREMENT_ROW(F, N, _atomic_fetch_inc, T, T) \
  F(N##_atomic_fetch_inc_nbi, _atomic_fetch_inc_nbi, T, void, (T *fetch, T *dest, int pe), \
    (fetch, dest, pe)) \
  PGAS_COMPARE_ROW(F, N, _atomic_compare_swap, T) \
  F(N##_atomic_compare_swap_nbi, _atomic_compare_swap_nbi, T, void, \
    (T *fetch, T *dest, T cond, T value, int pe), (fetch, dest, cond, value, pe))

#define PGAS_EXTENDED_AMO(F, N, T) \
  PGAS_FETCH_ROW(F, N, _atomic_fetch, T) \
  F(N##_atomic_fetch_nbi, _atomic_fetch_nbi, T, void, (T *fetch, const T *source, int pe), \
    (fetch, source, pe)) \
  PGAS_UPDATE_ROW(F, N, _atomic_set, T, void) \
  PGAS_FETCHING_ROWS(F, N, _atomic_swap, T)

#define PGAS_BITWISE_AMO(F, N, T) \
  PGAS_UPDATE_ROW(F, N, _atomic_and, T, void) \
  PGAS_UPDATE_ROW(F, N, _atomic_or, T, void) \
  PGAS_UPDATE_ROW(F, N, _atomic_xor, T, void) \
  PGAS_FETCHING_ROWS(F, N, _atomic_fetch_and, T) \
  PGAS_FETCHING_ROWS(F, N, _atomic_fetch_or, T) \
  PGAS_FETCHING_ROWS(F, N, _atomic_fetch_xor, T)

/* Each also has a shmem_ctx_ form. */
#define PGAS_ATOMIC_CALLS(F) \
  PGAS_AMO_TYPES(PGAS_STANDARD_AMO, F) \
  PGAS_EXTENDED_AMO_TYPES(PGAS_EXTENDED_AMO, F) \
  PGAS_BITWISE_AMO_TYPES(PGAS_BITWISE_AMO, F)

#define PGAS_OLD_STANDARD_AMO(F, N, T) \
  PGAS_UPDATE_ROW(F, N, _add, T, void) \
  PGAS_UPDATE_ROW(F, N, _fadd, T, T) \
  PGAS_INCREMENT_ROW(F, N, _inc, T, void) \
  PGAS_INCREMENT_ROW(F, N, _finc, T, T) \
  PGAS_COMPARE_ROW(F, N, _cswap, T)
#define PGAS_OLD_EXTENDED_AMO(F, N, T) \
  PGAS_FETCH_ROW(F, N, _fetch, T) \
  PGAS_UPDATE_ROW(F, N, _set, T, void) \
  PGAS_UPDATE_ROW(F, N, _swap, T, T)

/* The standard lists fewer types for these, but programs in use have them for all. */
#define PGAS_OLD_ATOMIC_CALLS(F) \
  PGAS_AMO_TYPES(PGAS_OLD_STANDARD_AMO, F) \
  PGAS_EXTENDED_AMO_TYPES(PGAS_OLD_EXTENDED_AMO, F)

/* ---- Waits and tests. V is the type of the value to compare with: T, or const T *. ---- */

#define PGAS_SET_ROW(F, N, op, T, R, V) \
  F(N##op, op, T, R, (T *ivars, size_t nelems, const int *status, int cmp, V cmp_value), \
    (ivars, nelems, status, cmp, cmp_value))
#define PGAS_SOME_ROW(F, N, op, T, V) \
  F(N##op, op, T, size_t, \
    (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, V cmp_value), \
    (ivars, nelems, indices, status, cmp, cmp_value))
#define PGAS_WATCH_ROWS(F, N, op, T, R) \
  F(N##op, op, T, R, (T *ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value)) \
  PGAS_SET_ROW(F, N, op##_all, T, R, T) \
  PGAS_SET_ROW(F, N, op##_any, T, size_t, T) \
  PGAS_SOME_ROW(F, N, op##_some, T, T) \
  PGAS_SET_ROW(F, N, op##_all_vector, T, R, const T *) \
  PGAS_SET_ROW(F, N, op##_any_vector, T, size_t, const T *) \
  PGAS_SOME_ROW(F, N, op##_some_vector, T, const T *)

#define PGAS_TYPED_WAIT(F, N, T) \
  PGAS_WATCH_ROWS(F, N, _wait_until, T, void) \
  PGAS_WATCH_ROWS(F, N, _test, T, int)
#define PGAS_OLD_WAIT(F, N, T) F(N##_wait, _wait, T, void, (T *ivar, T cmp_value), (ivar, cmp_value))

#define PGAS_WAIT_CALLS(F) \
  PGAS_WAIT_TYPES(PGAS_TYPED_WAIT, F) \
  PGAS_OLD_INTEGER_TYPES(PGAS_OLD_WAIT, F) \
  F(_wait, _wait, long, void, (long *ivar, long cmp_value), (ivar, cmp_value)) \
  F(_wait_until, _wait_until, long, void, (long *ivar, int cmp, long cmp_value), \
    (ivar, cmp, cmp_value))

/* ---- Collectives that move data ---- */

#define PGAS_TEAM_ROW(F, name, op, T, P) \
  F(name, op, T, int, (shmem_team_t team, P *dest, const P *source, size_t nelems), \
    (team, dest, source, nelems))
#define PGAS_MOVEMENT_ROWS(F, N, S, T, P) \
  PGAS_TEAM_ROW(F, N##_collect##S, _collect, T, P) \
  PGAS_TEAM_ROW(F, N##_fcollect##S, _fcollect, T, P) \
  PGAS_TEAM_ROW(F, N##_alltoall##S, _alltoall, T, P) \
  F(N##_alltoalls##S, _alltoalls, T, int, \
    (shmem_team_t team, P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
    (team, dest, source, dst, sst, nelems)) \
  F(N##_broadcast##S, _broadcast, T, int, \
    (shmem_team_t team, P *dest, const P *source, size_t nelems, int PE_root), \
    (team, dest, source, nelems, PE_root))
#define PGAS_TYPED_MOVEMENT(F, N, T) PGAS_MOVEMENT_ROWS(F, N, , T, T)

/* These have no generic names, so only the library expands their arguments. */
#define PGAS_ACTIVE_SET ActiveSetArguments{PE_start, logPE_stride, PE_size, pSync}
#define PGAS_ACTIVE_SET_ROW(F, name, op, T, parameters, arguments) \
  F(name, op, T, void, \
    (void *dest, const void *source, PGAS_UNWRAP parameters, int PE_start, int logPE_stride, \
     int PE_size, long *pSync), \
    (PGAS_ACTIVE_SET, dest, source, PGAS_UNWRAP arguments))
#define PGAS_OLD_MOVEMENT(F, bits, T) \
  PGAS_ACTIVE_SET_ROW(F, _collect##bits, _collect, T, (size_t nelems), (nelems)) \
  PGAS_ACTIVE_SET_ROW(F, _fcollect##bits, _fcollect, T, (size_t nelems), (nelems)) \
  PGAS_ACTIVE_SET_ROW(F, _alltoall##bits, _alltoall, T, (size_t nelems), (nelems)) \
  PGAS_ACTIVE_SET_ROW(F, _alltoalls##bits, _alltoalls, T, \
                      (ptrdiff_t dst, ptrdiff_t sst, size_t nelems), (dst, sst, nelems)) \
  PGAS_ACTIVE_SET_ROW(F, _broadcast##bits, _broadcast, T, (size_t nelems, int PE_root), \
                      (nelems, PE_root))

#define PGAS_MOVEMENT_CALLS(F) \
  PGAS_RMA_TYPES(PGAS_TYPED_MOVEMENT, F) \
  PGAS_MOVEMENT_ROWS(F, , mem, Bits8, void) \
  PGAS_OLD_SIZES(PGAS_OLD_MOVEMENT, F)

/* ---- Reductions and scans ---- */

#define PGAS_BITWISE_REDUCE(F, N, T) \
  PGAS_TEAM_ROW(F, N##_and_reduce, _and_reduce, T, T) \
  PGAS_TEAM_ROW(F, N##_or_reduce, _or_reduce, T, T) \
  PGAS_TEAM_ROW(F, N##_xor_reduce, _xor_reduce, T, T)
#define PGAS_ORDERED_REDUCE(F, N, T) \
  PGAS_TEAM_ROW(F, N##_max_reduce, _max_reduce, T, T) \
  PGAS_TEAM_ROW(F, N##_min_reduce, _min_reduce, T, T)
#define PGAS_ARITHMETIC_REDUCE(F, N, T) \
  PGAS_TEAM_ROW(F, N##_sum_reduce, _sum_reduce, T, T) \
  PGAS_TEAM_ROW(F, N##_prod_reduce, _prod_reduce, T, T) \
  PGAS_TEAM_ROW(F, N##_sum_inscan, _sum_inscan, T, T) \
  PGAS_TEAM_ROW(F, N##_sum_exscan, _sum_exscan, T, T)

#define PGAS_TO_ALL_ROW(F, N, op, T) \
  F(N##op##_to_all, op##_reduce, T, void, \
    (T *dest, const T *source, int nreduce, int PE_start, int logPE_stride, int PE_size, T *pWrk, \
     long *pSync), \
    (PGAS_ACTIVE_SET, dest, source, nreduce, pWrk))
#define PGAS_OLD_BITWISE_REDUCE(F, N, T) \
  PGAS_TO_ALL_ROW(F, N, _and, T) PGAS_TO_ALL_ROW(F, N, _or, T) PGAS_TO_ALL_ROW(F, N, _xor, T)
#define PGAS_OLD_ORDERED_REDUCE(F, N, T) \
  PGAS_TO_ALL_ROW(F, N, _max, T) PGAS_TO_ALL_ROW(F, N, _min, T)
#define PGAS_OLD_ARITHMETIC_REDUCE(F, N, T) \
  PGAS_TO_ALL_ROW(F, N, _sum, T) PGAS_TO_ALL_ROW(F, N, _prod, T)

#define PGAS_REDUCE_CALLS(F) \
  PGAS_BITWISE_REDUCE_TYPES(PGAS_BITWISE_REDUCE, F) \
  PGAS_RMA_TYPES(PGAS_ORDERED_REDUCE, F) \
  PGAS_ARITHMETIC_TYPES(PGAS_ARITHMETIC_REDUCE, F) \
  PGAS_OLD_INTEGER_TYPES(PGAS_OLD_BITWISE_REDUCE, F) \
  PGAS_OLD_ORDERED_TYPES(PGAS_OLD_ORDERED_REDUCE, F) \
  PGAS_OLD_ARITHMETIC_TYPES(PGAS_OLD_ARITHMETIC_REDUCE, F)

/* clang-format on */

#endif
