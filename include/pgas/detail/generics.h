/* The C11 type-generic names. Not an interface: include <shmem.h>. */
#ifndef PGAS_DETAIL_GENERICS_H
#define PGAS_DETAIL_GENERICS_H

/* clang-format off */
#define PGAS_FIRST(first, ...) (first)
#define PGAS_SECOND(first, second, ...) (second)
#define PGAS_CASE(op, N, T) , T: shmem##N##op
#define PGAS_CTX_CASE(op, N, T) , T: shmem_ctx##N##op

/* `with` if the arguments start with a context, and else `without`. */
#define PGAS_IF_CTX(with, without, ...) \
  _Generic(PGAS_FIRST(__VA_ARGS__, 0), shmem_ctx_t: with, default: without)

/* Selecting on the element, not the pointer, drops const and volatile. */
#define PGAS_ELEMENT(...) \
  *PGAS_IF_CTX(PGAS_SECOND(__VA_ARGS__, 0), PGAS_FIRST(__VA_ARGS__, 0), __VA_ARGS__)

#define PGAS_ON_POINTER(types, op, ...) \
  _Generic(*PGAS_FIRST(__VA_ARGS__, 0) types(PGAS_CASE, op))(__VA_ARGS__)
#define PGAS_ON_TEAM(types, op, ...) \
  _Generic(*PGAS_SECOND(__VA_ARGS__, 0) types(PGAS_CASE, op))(__VA_ARGS__)
#define PGAS_ON_CTX(types, op, ...) \
  PGAS_IF_CTX(_Generic(PGAS_ELEMENT(__VA_ARGS__) types(PGAS_CTX_CASE, op)), \
              _Generic(PGAS_ELEMENT(__VA_ARGS__) types(PGAS_CASE, op)), __VA_ARGS__)(__VA_ARGS__)

#define PGAS_RMA(op, ...) PGAS_ON_CTX(PGAS_DISTINCT_RMA_TYPES, op, __VA_ARGS__)
#define shmem_p(...) PGAS_RMA(_p, __VA_ARGS__)
#define shmem_g(...) PGAS_RMA(_g, __VA_ARGS__)
#define shmem_put(...) PGAS_RMA(_put, __VA_ARGS__)
#define shmem_get(...) PGAS_RMA(_get, __VA_ARGS__)
#define shmem_put_nbi(...) PGAS_RMA(_put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) PGAS_RMA(_get_nbi, __VA_ARGS__)
#define shmem_put_signal(...) PGAS_RMA(_put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) PGAS_RMA(_put_signal_nbi, __VA_ARGS__)
#define shmem_iput(...) PGAS_RMA(_iput, __VA_ARGS__)
#define shmem_iget(...) PGAS_RMA(_iget, __VA_ARGS__)
#define shmem_ibput(...) PGAS_RMA(_ibput, __VA_ARGS__)
#define shmem_ibget(...) PGAS_RMA(_ibget, __VA_ARGS__)

#define PGAS_AMO(op, ...) PGAS_ON_CTX(PGAS_DISTINCT_AMO_TYPES, op, __VA_ARGS__)
#define shmem_atomic_add(...) PGAS_AMO(_atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) PGAS_AMO(_atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) PGAS_AMO(_atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) PGAS_AMO(_atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) PGAS_AMO(_atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) PGAS_AMO(_atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) PGAS_AMO(_atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) PGAS_AMO(_atomic_compare_swap_nbi, __VA_ARGS__)

#define PGAS_WORD_AMO(op, ...) PGAS_ON_CTX(PGAS_DISTINCT_EXTENDED_AMO_TYPES, op, __VA_ARGS__)
#define shmem_atomic_fetch(...) PGAS_WORD_AMO(_atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) PGAS_WORD_AMO(_atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) PGAS_WORD_AMO(_atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) PGAS_WORD_AMO(_atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) PGAS_WORD_AMO(_atomic_swap_nbi, __VA_ARGS__)

#define PGAS_BIT_AMO(op, ...) PGAS_ON_CTX(PGAS_DISTINCT_BITWISE_AMO_TYPES, op, __VA_ARGS__)
#define shmem_atomic_and(...) PGAS_BIT_AMO(_atomic_and, __VA_ARGS__)
#define shmem_atomic_or(...) PGAS_BIT_AMO(_atomic_or, __VA_ARGS__)
#define shmem_atomic_xor(...) PGAS_BIT_AMO(_atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) PGAS_BIT_AMO(_atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) PGAS_BIT_AMO(_atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) PGAS_BIT_AMO(_atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) PGAS_BIT_AMO(_atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) PGAS_BIT_AMO(_atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) PGAS_BIT_AMO(_atomic_fetch_xor_nbi, __VA_ARGS__)

#define PGAS_OLD_AMO(op, ...) PGAS_ON_POINTER(PGAS_DISTINCT_AMO_TYPES, op, __VA_ARGS__)
#define shmem_add(...) PGAS_OLD_AMO(_add, __VA_ARGS__)
#define shmem_fadd(...) PGAS_OLD_AMO(_fadd, __VA_ARGS__)
#define shmem_inc(...) PGAS_OLD_AMO(_inc, __VA_ARGS__)
#define shmem_finc(...) PGAS_OLD_AMO(_finc, __VA_ARGS__)
#define shmem_cswap(...) PGAS_OLD_AMO(_cswap, __VA_ARGS__)

#define PGAS_OLD_WORD_AMO(op, ...) \
  PGAS_ON_POINTER(PGAS_DISTINCT_EXTENDED_AMO_TYPES, op, __VA_ARGS__)
#define shmem_fetch(...) PGAS_OLD_WORD_AMO(_fetch, __VA_ARGS__)
#define shmem_set(...) PGAS_OLD_WORD_AMO(_set, __VA_ARGS__)
#define shmem_swap(...) PGAS_OLD_WORD_AMO(_swap, __VA_ARGS__)

#define PGAS_WATCH(op, ...) PGAS_ON_POINTER(PGAS_DISTINCT_WAIT_TYPES, op, __VA_ARGS__)
#define shmem_wait_until(...) PGAS_WATCH(_wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) PGAS_WATCH(_wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) PGAS_WATCH(_wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) PGAS_WATCH(_wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) PGAS_WATCH(_wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) PGAS_WATCH(_wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) PGAS_WATCH(_wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) PGAS_WATCH(_test, __VA_ARGS__)
#define shmem_test_all(...) PGAS_WATCH(_test_all, __VA_ARGS__)
#define shmem_test_any(...) PGAS_WATCH(_test_any, __VA_ARGS__)
#define shmem_test_some(...) PGAS_WATCH(_test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) PGAS_WATCH(_test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) PGAS_WATCH(_test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) PGAS_WATCH(_test_some_vector, __VA_ARGS__)

#define PGAS_COLLECTIVE(op, ...) PGAS_ON_TEAM(PGAS_DISTINCT_RMA_TYPES, op, __VA_ARGS__)
#define shmem_broadcast(...) PGAS_COLLECTIVE(_broadcast, __VA_ARGS__)
#define shmem_collect(...) PGAS_COLLECTIVE(_collect, __VA_ARGS__)
#define shmem_fcollect(...) PGAS_COLLECTIVE(_fcollect, __VA_ARGS__)
#define shmem_alltoall(...) PGAS_COLLECTIVE(_alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) PGAS_COLLECTIVE(_alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) PGAS_COLLECTIVE(_max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) PGAS_COLLECTIVE(_min_reduce, __VA_ARGS__)

#define PGAS_BIT_REDUCE(op, ...) PGAS_ON_TEAM(PGAS_DISTINCT_BITWISE_REDUCE_TYPES, op, __VA_ARGS__)
#define shmem_and_reduce(...) PGAS_BIT_REDUCE(_and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) PGAS_BIT_REDUCE(_or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) PGAS_BIT_REDUCE(_xor_reduce, __VA_ARGS__)

#define PGAS_ARITHMETIC(op, ...) PGAS_ON_TEAM(PGAS_DISTINCT_ARITHMETIC_TYPES, op, __VA_ARGS__)
#define shmem_sum_reduce(...) PGAS_ARITHMETIC(_sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) PGAS_ARITHMETIC(_prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) PGAS_ARITHMETIC(_sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) PGAS_ARITHMETIC(_sum_exscan, __VA_ARGS__)

#define shmem_signal_add(...) \
  PGAS_IF_CTX(shmem_ctx_signal_add, shmem_signal_add, __VA_ARGS__)(__VA_ARGS__)
#define shmem_signal_set(...) \
  PGAS_IF_CTX(shmem_ctx_signal_set, shmem_signal_set, __VA_ARGS__)(__VA_ARGS__)
#define shmem_sync(...) \
  _Generic(PGAS_FIRST(__VA_ARGS__, 0), shmem_team_t: shmem_team_sync, default: shmem_sync) \
  (__VA_ARGS__)
/* clang-format on */

#endif
