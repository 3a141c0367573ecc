/* Fences, quiets, barriers and locks. Include <shmem.h>, not this file. */

/**
 * @defgroup shmem_fence shmem_fence
 * @ingroup ordering
 * @brief Makes earlier writes to a PE arrive before later ones.
 *
 * At each target PE, the puts, atomics and signals that the caller issued before the fence take
 * effect before those that it issues afterwards. The fence applies to one context. The entry of
 * shmem_wait_until() has an example.
 *
 * @param ctx The context whose operations are ordered. With SHMEM_CTX_INVALID the call does
 *   nothing.
 *
 * @completion A fence completes nothing, and does not free the buffer of an `_nbi` call. It sets no
 * order between writes to different PEs, and does not order `_nbi` gets. Use shmem_quiet() for
 * those.
 *
 * @errors Only `oshrun --check` finds a context that has been destroyed.
 *
 * @see shmem_quiet(), shmem_put_signal(), shmem_wait_until()
 * @{
 */
/** Orders the operations of the default context. */
PGAS_API void PGAS_NAME(shmem_fence)(void);
/** Orders the operations of a given context. */
PGAS_API void PGAS_NAME(shmem_ctx_fence)(shmem_ctx_t ctx);
/** @} */

/**
 * @defgroup shmem_quiet shmem_quiet
 * @ingroup ordering
 * @brief Waits until this PE's puts, gets and atomics are complete.
 *
 * The call covers what the PE has issued on one context, which is the default one unless `ctx` is
 * given. It is not collective, and it does not tell the targets anything.
 *
 * @param ctx The context whose operations are completed. With SHMEM_CTX_INVALID the call does
 *   nothing.
 * @param target_pes The PEs to wait for. With `ctx`, they are numbered in that context's team.
 * @param npes The number of PEs in `target_pes`. With 0 the call does nothing.
 *
 * @completion When the call returns, every PE can see the data of the puts, atomics and signals.
 * The `_nbi` gets and fetches have delivered their values, and the buffers of all `_nbi` calls may
 * be reused.
 *
 * @errors The job ends with a message if `target_pes` is null or holds a PE that is out of range.
 * `oshrun --check` also finds a context that has been destroyed.
 *
 * @sample
 * @code{.c}
 * static const long table[4] = {10, 11, 12, 13};
 * long values[4];
 * for (int i = 0; i < 4; i++) {
 *   shmem_get_nbi(&values[i], &table[i], 1, i % shmem_n_pes());
 * }
 * shmem_quiet();
 * assert(values[3] == 13);
 * @endcode
 *
 * @see shmem_fence(), shmem_barrier_all()
 * @{
 */
/** Completes the operations of the default context. */
PGAS_API void PGAS_NAME(shmem_quiet)(void);
/** Completes the operations of a given context. */
PGAS_API void PGAS_NAME(shmem_ctx_quiet)(shmem_ctx_t ctx);
/** Completes the default context's operations on some PEs. */
PGAS_API void PGAS_NAME(shmem_pe_quiet)(const int* target_pes, size_t npes);
/** Completes a given context's operations on some PEs. */
PGAS_API void PGAS_NAME(shmem_ctx_pe_quiet)(shmem_ctx_t ctx, const int* target_pes, size_t npes);
/** @} */

/**
 * @defgroup shmem_barrier_all shmem_barrier_all
 * @ingroup ordering
 * @brief Completes this PE's transfers, and waits for all PEs.
 *
 * The call is shmem_quiet() followed by shmem_sync_all(). Every PE must make it. It is the usual
 * way to separate a phase in which PEs write from a phase in which they read.
 *
 * @completion When the call returns, the caller can see every store, put and atomic that any PE
 * made before its own call. That holds only for the default context: call shmem_ctx_quiet() first
 * for any other. Active messages may still be in flight, so use pgas_am_barrier() for those.
 *
 * @errors The job ends with a message if a PE has finalized instead of making the call.
 *
 * @see shmem_sync_all(), shmem_quiet(), shmemx_barrier_nb()
 * @{
 */
/** Completes the default context's operations, and waits for the whole job. */
PGAS_API void PGAS_NAME(shmem_barrier_all)(void);
/** @} */

/**
 * @defgroup shmem_sync shmem_sync
 * @ingroup ordering
 * @brief Waits until all PEs of a group have made the same call.
 *
 * In C11 and C++, shmem_sync() with a team as its only argument is another name for
 * shmem_team_sync(). The function with four arguments is deprecated.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param PE_start The number of the first PE in the @ref deprecated_calls "active set".
 * @param logPE_stride The base-2 logarithm of the distance between the numbers of the members.
 * @param PE_size The number of members.
 * @param pSync A symmetric array of SHMEM_SYNC_SIZE elements, all set to SHMEM_SYNC_VALUE before
 *   any member first uses it.
 *
 * @return shmem_team_sync() returns 0. An error ends the job instead.
 *
 * @completion The members' earlier plain stores are visible afterwards, but their puts and atomics
 * may still be in flight. For a barrier on a team, call shmem_quiet() and then shmem_team_sync().
 *
 * @errors The job ends with a message if the active set does not fit in the job or does not include
 * the caller, or if `pSync` is not symmetric. It also ends if `team` is SHMEM_TEAM_INVALID or has
 * been destroyed.
 *
 * @see shmem_barrier_all(), shmem_quiet()
 * @{
 */
/** Waits for all PEs of the job. */
PGAS_API void PGAS_NAME(shmem_sync_all)(void);
/** Waits for all members of a team. */
PGAS_API int PGAS_NAME(shmem_team_sync)(shmem_team_t team);
/** Waits for all members of an active set. */
PGAS_API void PGAS_NAME(shmem_sync)(int PE_start, int logPE_stride, int PE_size, long* pSync);
/** @} */

/**
 * @defgroup shmem_set_lock shmem_set_lock
 * @ingroup ordering
 * @brief Takes and releases a lock that all PEs share.
 *
 * One PE at a time holds a lock, and PEs that wait get it in the order of their arrival. A lock
 * belongs to a PE and not to a thread, so two threads of one PE may not wait for the same lock.
 *
 * @param lock A symmetric variable that is 0 on all PEs before its first use. From then on only
 *   these calls may touch it.
 *
 * @return shmem_test_lock() returns 0 if it has taken the lock, and 1 if the lock was busy.
 *
 * @completion shmem_clear_lock() first completes the caller's operations on the default context, so
 * the next holder sees them.
 *
 * @errors The job ends with a message if `lock` is not symmetric, if a PE sets a lock that it
 * holds, or if it clears one that it does not hold.
 *
 * @sample
 * @code{.c}
 * static long lock, total;
 * shmem_set_lock(&lock);
 * shmem_p(&total, shmem_g(&total, 0) + 1, 0);
 * shmem_clear_lock(&lock);
 * shmem_barrier_all();
 * assert(shmem_g(&total, 0) == shmem_n_pes());
 * @endcode
 *
 * @see shmem_atomic_compare_swap(), shmem_quiet()
 * @{
 */
/** Waits for the lock, and takes it. */
PGAS_API void PGAS_NAME(shmem_set_lock)(long* lock);
/** Takes the lock if it is free, and never waits for it. */
PGAS_API int PGAS_NAME(shmem_test_lock)(long* lock);
/** Releases the lock. */
PGAS_API void PGAS_NAME(shmem_clear_lock)(long* lock);
/** @} */
