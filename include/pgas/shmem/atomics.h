/* Atomic operations. Include <shmem.h>, not this file. The signatures are in detail/calls.h. */

/**
 * @addtogroup atomics
 * An atomic operation reads or updates one symmetric variable in a single step, so that no update
 * is lost when many PEs use the variable at once. That holds among the atomics of one type on the
 * variable, and for its owner's shmem_wait_until() and shmem_test(). It does not hold against puts,
 * gets, or the owner's plain loads and stores: separate those from the atomics with a barrier.
 */

/**
 * @defgroup shmem_atomic_add shmem_atomic_add
 * @ingroup atomics
 * @brief Adds to a variable on any PE, atomically.
 *
 * The `add` forms add `value` to `dest` on PE `pe`, and the `inc` forms add 1. Those with `fetch`
 * in their name also give the old value. The others are faster between nodes, because they wait for
 * no answer.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param fetch Where the `_nbi` form stores the old value. It may be any memory of the caller.
 * @param dest The symmetric address of the variable, aligned to its size.
 * @param value The amount to add.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @return A blocking form that fetches returns the value that the variable had before the
 * operation.
 *
 * @completion A form that returns the old value is complete when it returns. A form that fetches
 * nothing may return before the variable changes: shmem_fence() orders it and shmem_quiet()
 * completes it. An `_nbi` form returns at once, and `*fetch` is valid only after shmem_quiet().
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the variable is not symmetric, or if `fetch` is null. Only `oshrun --check` finds a misaligned
 * variable.
 *
 * @typed{shmem_atomic_add, atomic_add atomic_fetch_add atomic_fetch_add_nbi atomic_inc
 * atomic_fetch_inc atomic_fetch_inc_nbi}
 *
 * @sample
 * @code{.c}
 * static long next_task;  // All PEs draw from the copy on PE 0.
 * long task;
 * while ((task = shmem_atomic_fetch_add(&next_task, 1, 0)) < 10) {
 *   printf("PE %d does task %ld\n", shmem_my_pe(), task);
 * }
 * @endcode
 *
 * @see shmem_atomic_compare_swap(), shmem_atomic_fetch(), shmemx_scatter_add()
 */

/**
 * @defgroup shmem_atomic_fetch shmem_atomic_fetch
 * @ingroup atomics
 * @brief Reads a variable on any PE, atomically.
 *
 * Unlike shmem_g(), this call is safe while other PEs update the variable with atomics.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param fetch Where the `_nbi` form stores the value. It may be any memory of the caller.
 * @param source The symmetric address of the variable, aligned to its size.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @return The blocking form returns the value of `source` on PE `pe`.
 *
 * @completion The blocking form is complete when it returns. The `_nbi` form returns at once, and
 * `*fetch` is valid only after shmem_quiet().
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the variable is not symmetric, or if `fetch` is null. Only `oshrun --check` finds a misaligned
 * variable.
 *
 * @typed{shmem_atomic_fetch, atomic_fetch atomic_fetch_nbi}
 *
 * @see shmem_atomic_set(), shmem_g(), shmem_wait_until()
 */

/**
 * @defgroup shmem_atomic_set shmem_atomic_set
 * @ingroup atomics
 * @brief Replaces a variable on any PE, atomically.
 *
 * The calls store `value` in `dest` on PE `pe`. The `swap` forms also give the value that it
 * replaced.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param fetch Where the `_nbi` form stores the old value. It may be any memory of the caller.
 * @param dest The symmetric address of the variable, aligned to its size.
 * @param value The new value.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @return A blocking form that fetches returns the value that the variable had before the
 * operation.
 *
 * @completion A form that returns the old value is complete when it returns. A form that fetches
 * nothing may return before the variable changes: shmem_fence() orders it and shmem_quiet()
 * completes it. An `_nbi` form returns at once, and `*fetch` is valid only after shmem_quiet().
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the variable is not symmetric, or if `fetch` is null. Only `oshrun --check` finds a misaligned
 * variable.
 *
 * @typed{shmem_atomic_set, atomic_set atomic_swap atomic_swap_nbi}
 *
 * @see shmem_atomic_fetch(), shmem_atomic_compare_swap(), shmem_wait_until()
 */

/**
 * @defgroup shmem_atomic_compare_swap shmem_atomic_compare_swap
 * @ingroup atomics
 * @brief Replaces a variable on any PE if it has an expected value.
 *
 * In one atomic step, the call compares `dest` on PE `pe` with `cond`, and stores `value` there if
 * they are equal.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param fetch Where the `_nbi` form stores the old value. It may be any memory of the caller.
 * @param dest The symmetric address of the variable, aligned to its size.
 * @param cond The value that the variable must have.
 * @param value The new value.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @return The blocking form returns the value that the variable had before. The store took place if
 * that equals `cond`.
 *
 * @completion The blocking form is complete when it returns. The `_nbi` form returns at once, and
 * `*fetch` is valid only after shmem_quiet().
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the variable is not symmetric, or if `fetch` is null. Only `oshrun --check` finds a misaligned
 * variable.
 *
 * @typed{shmem_atomic_compare_swap, atomic_compare_swap atomic_compare_swap_nbi}
 *
 * @sample
 * @code{.c}
 * static int winner = -1;
 * if (shmem_atomic_compare_swap(&winner, -1, shmem_my_pe(), 0) == -1) {
 *   printf("PE %d came first\n", shmem_my_pe());
 * }
 * @endcode
 *
 * @see shmem_atomic_swap(), shmem_set_lock()
 */

/**
 * @defgroup shmem_atomic_and shmem_atomic_and
 * @ingroup atomics
 * @brief Clears, sets or flips bits of a variable on any PE, atomically.
 *
 * The calls replace `dest` on PE `pe` with its bitwise and, or, or exclusive or with `value`. Those
 * with `fetch` in their name also give the old value.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param fetch Where the `_nbi` form stores the old value. It may be any memory of the caller.
 * @param dest The symmetric address of the variable, aligned to its size.
 * @param value The other operand.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @return A blocking form that fetches returns the value that the variable had before the
 * operation.
 *
 * @completion A form that returns the old value is complete when it returns. A form that fetches
 * nothing may return before the variable changes: shmem_fence() orders it and shmem_quiet()
 * completes it. An `_nbi` form returns at once, and `*fetch` is valid only after shmem_quiet().
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the variable is not symmetric, or if `fetch` is null. Only `oshrun --check` finds a misaligned
 * variable.
 *
 * @typed{shmem_atomic_and, atomic_and atomic_fetch_and atomic_fetch_and_nbi atomic_or
 * atomic_fetch_or atomic_fetch_or_nbi atomic_xor atomic_fetch_xor atomic_fetch_xor_nbi}
 *
 * @sample
 * @code{.c}
 * static uint64_t visited;
 * const uint64_t bit = UINT64_C(1) << 5;
 * if ((shmem_atomic_fetch_or(&visited, bit, 0) & bit) == 0) {
 *   printf("PE %d was the first to visit vertex 5\n", shmem_my_pe());
 * }
 * @endcode
 *
 * @see shmem_atomic_add(), shmem_and_reduce()
 */

PGAS_ATOMIC_CALLS(PGAS_DECLARE_WITH_CTX)
