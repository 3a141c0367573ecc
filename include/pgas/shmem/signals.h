/* Signals. Include <shmem.h>, not this file. shmem_put_signal is declared with the other puts. */

/**
 * @addtogroup signals
 * A signal is a symmetric `uint64_t` that tells a PE that data has arrived. Update one signal
 * either always by setting it or always by adding to it, and not with the atomic operations.
 */

/**
 * @defgroup shmem_put_signal shmem_put_signal
 * @ingroup signals
 * @brief Copies an array to another PE, and then updates a signal there.
 *
 * The call copies like shmem_put(), and then sets or adds to `sig_addr` on the same PE. A PE that
 * sees the signal change can read the data, with no fence or barrier. The signal is updated even if
 * `nelems` is 0.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param dest The symmetric address to write to. It may not overlap the signal.
 * @param source The elements to send. It may be any memory of the caller.
 * @param nelems The number of elements. An element has SIZE bits in the sized forms, and one byte
 *   in the `mem` forms. With 0, nothing is copied and the data pointers may be null.
 * @param sig_addr The symmetric address of the signal.
 * @param signal The value to store or to add.
 * @param sig_op SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @completion The call returns when `source` may be changed again. With an `_nbi` form, `source`
 * must stay unchanged until shmem_quiet(). The signal vouches only for this call's data. To make it
 * cover earlier puts too, call shmem_fence() first.
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the remote elements are not all in symmetric memory, or if the local pointer is null. It also
 * ends if `sig_addr` is not symmetric, or if `sig_op` is neither constant.
 *
 * @typed{shmem_put_signal, put_signal put_signal_nbi}
 *
 * @sample
 * @code{.c}
 * static double halo[2];
 * static uint64_t arrived;
 * const double edge[2] = {1.5, 2.5};
 * const int next = (shmem_my_pe() + 1) % shmem_n_pes();
 * shmem_put_signal(halo, edge, 2, &arrived, 1, SHMEM_SIGNAL_SET, next);
 * shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
 * assert(halo[1] == 2.5);
 * @endcode
 *
 * @see shmem_signal_wait_until(), shmem_signal_add(), shmem_put()
 */

/**
 * @defgroup shmem_signal_add shmem_signal_add
 * @ingroup signals
 * @brief Updates a signal on any PE, without sending data.
 *
 * The update is atomic. In C11 and C++, shmem_signal_add() and shmem_signal_set() also take a
 * context as an extra first argument.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param sig_addr The symmetric address of the signal.
 * @param signal The value to add or to store.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @completion The call may return before the signal changes. shmem_quiet() completes it. The update
 * may pass earlier puts, unless a shmem_fence() lies between them.
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, or if
 * `sig_addr` is not symmetric.
 *
 * @see shmem_put_signal(), shmem_signal_wait_until()
 * @{
 */
/** Adds to a signal. */
PGAS_API void PGAS_NAME(shmem_signal_add)(uint64_t* sig_addr, uint64_t signal, int pe);
/** Stores a value in a signal. */
PGAS_API void PGAS_NAME(shmem_signal_set)(uint64_t* sig_addr, uint64_t signal, int pe);
/** Adds to a signal, on a context. */
PGAS_API void PGAS_NAME(shmem_ctx_signal_add)(shmem_ctx_t ctx, uint64_t* sig_addr, uint64_t signal,
                                              int pe);
/** Stores a value in a signal, on a context. */
PGAS_API void PGAS_NAME(shmem_ctx_signal_set)(shmem_ctx_t ctx, uint64_t* sig_addr, uint64_t signal,
                                              int pe);
/** @} */

/**
 * @defgroup shmem_signal_wait_until shmem_signal_wait_until
 * @ingroup signals
 * @brief Waits for a signal of this PE, or reads it.
 *
 * Both calls read the caller's own copy of the signal, atomically.
 *
 * @param sig_addr The symmetric address of the signal.
 * @param cmp How to compare, with the variable on the left: SHMEM_CMP_EQ, SHMEM_CMP_NE,
 *   SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT or SHMEM_CMP_LE.
 * @param cmp_value The value to compare with.
 *
 * @return The value of the signal. For the wait, it is the value that met the condition, though the
 * signal may have changed again since.
 *
 * @completion Once the caller has seen an update from shmem_put_signal(), it can read the data of
 * that put.
 *
 * @errors The job ends with a message if `sig_addr` is not symmetric, or if `cmp` is not one of the
 * six constants.
 *
 * @see shmem_put_signal(), shmem_wait_until()
 * @{
 */
/** Waits until the signal meets a condition. */
PGAS_API uint64_t PGAS_NAME(shmem_signal_wait_until)(uint64_t* sig_addr, int cmp,
                                                     uint64_t cmp_value);
/** Reads the signal, and does not wait. */
PGAS_API uint64_t PGAS_NAME(shmem_signal_fetch)(const uint64_t* sig_addr);
/** @} */
