/* Waits and tests. Include <shmem.h>, not this file. The signatures are in detail/calls.h. */

/**
 * @addtogroup waits
 * These calls watch variables of the calling PE, which other PEs change with atomics or signals.
 * Use them in place of a loop that reads the variable: the compiler may remove such a loop's reads,
 * and the loop would run no message handlers. Besides symmetric memory, they can watch memory from
 * shmemx_local_alloc() or shmemx_register().
 */

/**
 * @defgroup shmem_wait_until shmem_wait_until
 * @ingroup waits
 * @brief Waits until a variable of this PE meets a condition.
 *
 * The call returns once comparing `*ivar` with `cmp_value` gives true. The comparison is made in
 * the variable's own type. In C99, which has no generic names, shmem_wait_until() is a deprecated
 * function for `long`.
 *
 * @param ivar The caller's own copy of a symmetric variable.
 * @param cmp How to compare, with the variable on the left: SHMEM_CMP_EQ, SHMEM_CMP_NE,
 *   SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT or SHMEM_CMP_LE.
 * @param cmp_value The value to compare with.
 *
 * @completion When the call returns, the caller can read whatever the writer put here before a
 * shmem_fence() that preceded its update of the variable.
 *
 * @errors The job ends with a message if `ivar` is not symmetric, or if `cmp` is not one of the six
 * constants. `oshrun --check` reports a job in which every PE waits for ever.
 *
 * @typed{shmem_wait_until, wait_until}
 *
 * @sample
 * @code{.c}
 * static int data, ready;
 * const int next = (shmem_my_pe() + 1) % shmem_n_pes();
 * shmem_p(&data, 42, next);
 * shmem_fence();
 * shmem_atomic_set(&ready, 1, next);
 *
 * shmem_wait_until(&ready, SHMEM_CMP_EQ, 1);
 * assert(data == 42);
 * @endcode
 *
 * @see shmem_test(), shmem_wait_until_all(), shmem_signal_wait_until(), shmem_fence()
 */

/**
 * @defgroup shmem_test shmem_test
 * @ingroup waits
 * @brief Tells whether a variable of this PE meets a condition.
 *
 * This is shmem_wait_until() without the waiting, for a PE that has other work to do meanwhile.
 *
 * @param ivar The caller's own copy of a symmetric variable.
 * @param cmp How to compare, with the variable on the left: SHMEM_CMP_EQ, SHMEM_CMP_NE,
 *   SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT or SHMEM_CMP_LE.
 * @param cmp_value The value to compare with.
 *
 * @return 1 if the condition holds, and otherwise 0.
 *
 * @completion After a result of 1, the caller can read whatever the writer put here before a
 * shmem_fence() that preceded its update of the variable.
 *
 * @errors The job ends with a message if `ivar` is not symmetric, or if `cmp` is not one of the six
 * constants.
 *
 * @typed{shmem_test, test}
 *
 * @see shmem_wait_until(), shmem_test_all()
 */

/**
 * @defgroup shmem_wait_until_all shmem_wait_until_all
 * @ingroup waits
 * @brief Waits until all, any or some elements of an array meet a condition.
 *
 * The `all` forms wait until each watched element has met the condition. The `any` and `some` forms
 * wait until at least one does. If no element is watched, every form returns at once.
 *
 * @param ivars The caller's own copy of a symmetric array.
 * @param nelems The number of elements in `ivars`.
 * @param indices Where the `some` forms store the indices that they find. It needs room for
 *   `nelems` of them.
 * @param status Null to watch every element, or an array of `nelems` flags. An element whose flag
 *   is not 0 is left out. The call never changes the flags.
 * @param cmp How to compare, with the variable on the left: SHMEM_CMP_EQ, SHMEM_CMP_NE,
 *   SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT or SHMEM_CMP_LE.
 * @param cmp_value The value to compare with. In the `_vector` forms it is an array with one value
 *   for each element.
 *
 * @return An `any` form returns the index of one element that meets the condition, or `SIZE_MAX` if
 * none is watched. It starts its search at a random element, so repeated calls starve none.
 *
 * A `some` form stores the indices of all elements that meet the condition, and returns how many
 * there are. That is 0 only if none is watched.
 *
 * @completion For each element that the call has found, the caller can read whatever its writer put
 * here before a shmem_fence() that preceded the update.
 *
 * @errors The job ends with a message if `ivars` is not symmetric, if `cmp` is not one of the six
 * constants, or if an array that the call needs is null.
 *
 * @typed{shmem_wait_until_all, wait_until_all wait_until_any wait_until_some wait_until_all_vector
 * wait_until_any_vector wait_until_some_vector}
 *
 * @sample
 * @code{.c}
 * const int n = shmem_n_pes();
 * int* flags = shmem_calloc(n, sizeof(int));
 * int* seen = calloc(n, sizeof(int));
 * shmem_atomic_set(&flags[shmem_my_pe()], 1, 0);
 * for (int left = n; shmem_my_pe() == 0 && left > 0; left--) {
 *   size_t pe = shmem_wait_until_any(flags, n, seen, SHMEM_CMP_EQ, 1);
 *   seen[pe] = 1;  // The next wait leaves this element out.
 * }
 * free(seen);
 * shmem_free(flags);
 * @endcode
 *
 * @see shmem_wait_until(), shmem_test_all()
 */

/**
 * @defgroup shmem_test_all shmem_test_all
 * @ingroup waits
 * @brief Tells whether all, any or some elements of an array meet a condition.
 *
 * These are shmem_wait_until_all() and its relatives without the waiting.
 *
 * @param ivars The caller's own copy of a symmetric array.
 * @param nelems The number of elements in `ivars`.
 * @param indices Where the `some` forms store the indices that they find. It needs room for
 *   `nelems` of them.
 * @param status Null to watch every element, or an array of `nelems` flags. An element whose flag
 *   is not 0 is left out. The call never changes the flags.
 * @param cmp How to compare, with the variable on the left: SHMEM_CMP_EQ, SHMEM_CMP_NE,
 *   SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT or SHMEM_CMP_LE.
 * @param cmp_value The value to compare with. In the `_vector` forms it is an array with one value
 *   for each element.
 *
 * @return An `all` form returns 1 if every watched element meets the condition, or if none is
 * watched, and otherwise 0.
 *
 * An `any` form returns the index of one element that meets the condition, or `SIZE_MAX` if there
 * is none.
 *
 * A `some` form stores the indices of all elements that meet the condition, and returns how many
 * there are.
 *
 * @completion For each element that the call has found, the caller can read whatever its writer put
 * here before a shmem_fence() that preceded the update.
 *
 * @errors The job ends with a message if `ivars` is not symmetric, if `cmp` is not one of the six
 * constants, or if an array that the call needs is null.
 *
 * @typed{shmem_test_all, test_all test_any test_some test_all_vector test_any_vector
 * test_some_vector}
 *
 * @see shmem_test(), shmem_wait_until_all()
 */

PGAS_WAIT_CALLS(PGAS_DECLARE)
