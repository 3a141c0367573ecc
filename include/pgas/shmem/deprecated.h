/* Deprecated calls that are still in the standard. Include <shmem.h>, not this file.
 * The typed waits and collectives among them are declared with their replacements. */

/**
 * @addtogroup deprecated_calls
 * These calls are still part of OpenSHMEM 1.6, and pgas implements them all. New programs should
 * not use them.
 *
 * The old collectives run on an *active set* in place of a team. Its members are the PEs
 * `PE_start + i * 2^logPE_stride`, for each `i` below `PE_size`, and only they make the call. They
 * coordinate through a symmetric array, `pSync`. Calls that may overlap in time need different
 * arrays, except that shmem_barrier() and shmem_sync() may reuse one at once on the same set.
 */

/**
 * @defgroup start_pes start_pes
 * @ingroup deprecated_calls
 * @brief Starts the library and numbers the PEs, under the oldest names.
 *
 * start_pes() starts the library as shmem_init() does, but a second call does nothing. The program
 * does not call shmem_finalize(): each PE finalizes when it exits.
 *
 * @param npes Ignored. The launcher decides the number of PEs.
 *
 * @errors These calls fail as their replacements do.
 *
 * @see shmem_init(), shmem_my_pe()
 * @{
 */
/** The old way to start the library, which shmem_init() replaces. */
PGAS_API void PGAS_NAME(start_pes)(int npes);
/** The old name of shmem_my_pe(). */
PGAS_API int PGAS_NAME(_my_pe)(void);
/** The old name of shmem_n_pes(). */
PGAS_API int PGAS_NAME(_num_pes)(void);
/** @} */

/**
 * @defgroup shmalloc shmalloc
 * @ingroup deprecated_calls
 * @brief Manages the symmetric heap, under the oldest names.
 *
 * Each call is the same as its replacement: it is collective over all PEs, and includes a barrier.
 * The old and the new names may be mixed on one block.
 *
 * @param size The size of the block in bytes.
 * @param alignment A power of two.
 * @param ptr A block of the symmetric heap, or null.
 *
 * @return The block, or null if `size` is 0 or there is no room.
 *
 * @errors These calls fail as their replacements do, with one exception. If every PE gives
 * shmemalign() an alignment that is not a power of two, or gives shrealloc() a block that is not
 * live, the call prints a warning and returns null.
 *
 * @see shmem_malloc(), shmem_realloc(), shmem_free()
 * @{
 */
/** The old name of shmem_malloc(). */
PGAS_API void* PGAS_NAME(shmalloc)(size_t size);
/** The old name of shmem_align(). */
PGAS_API void* PGAS_NAME(shmemalign)(size_t alignment, size_t size);
/** The old name of shmem_realloc(). */
PGAS_API void* PGAS_NAME(shrealloc)(void* ptr, size_t size);
/** The old name of shmem_free(). */
PGAS_API void PGAS_NAME(shfree)(void* ptr);
/** @} */

/**
 * @defgroup shmem_fadd shmem_fadd
 * @ingroup deprecated_calls
 * @brief Performs atomic operations, under their old names.
 *
 * Each call is its replacement on the default context, and takes all the types that the replacement
 * takes.
 *
 * | Old name | Replacement |
 * |---|---|
 * | shmem_add() | shmem_atomic_add() |
 * | shmem_fadd() | shmem_atomic_fetch_add() |
 * | shmem_inc() | shmem_atomic_inc() |
 * | shmem_finc() | shmem_atomic_fetch_inc() |
 * | shmem_cswap() | shmem_atomic_compare_swap() |
 * | shmem_fetch() | shmem_atomic_fetch() |
 * | shmem_set() | shmem_atomic_set() |
 * | shmem_swap() | shmem_atomic_swap() |
 *
 * @param dest,source The symmetric address of the variable, aligned to its size.
 * @param cond The value that the variable must have for `cswap` to replace it.
 * @param value The value to add or to store.
 * @param pe The number of the target PE.
 *
 * @return A call with a result returns the value that the variable had before.
 *
 * @completion A call with a result is complete when it returns. shmem_quiet() completes the others.
 *
 * @errors The job ends with a message if `pe` is out of range, or if the variable is not symmetric.
 *
 * @typed{shmem_fadd, add fadd inc finc cswap fetch set swap}
 *
 * @see shmem_atomic_add(), shmem_atomic_set()
 */

PGAS_OLD_ATOMIC_CALLS(PGAS_DECLARE)

/**
 * @defgroup shmem_wait shmem_wait
 * @ingroup deprecated_calls
 * @brief Waits until a variable of this PE differs from a value.
 *
 * The call is shmem_wait_until() with SHMEM_CMP_NE, and orders memory in the same way. It has no
 * generic form.
 *
 * @param ivar The caller's own copy of a symmetric variable.
 * @param cmp_value The value that the variable must no longer have.
 *
 * @errors The job ends with a message if `ivar` is not symmetric.
 *
 * @typed{shmem_wait, wait}
 *
 * @see shmem_wait_until()
 */

/**
 * @defgroup shmem_barrier shmem_barrier
 * @ingroup deprecated_calls
 * @brief Completes this PE's transfers, and waits for an active set.
 *
 * In new programs, call shmem_quiet() and then shmem_team_sync().
 *
 * @param PE_start The number of the first PE in the @ref deprecated_calls "active set".
 * @param logPE_stride The base-2 logarithm of the distance between the numbers of the members.
 * @param PE_size The number of members.
 * @param pSync A symmetric array of SHMEM_SYNC_SIZE elements, all set to SHMEM_SYNC_VALUE before
 *   any member first uses it.
 *
 * @completion When the call returns, the caller can see the puts and atomics that the members made
 * on the default context before their own calls. `pSync` may be used again at once for the same
 * set.
 *
 * @errors The job ends with a message if the active set does not fit in the job or does not include
 * the caller, or if `pSync` is not symmetric.
 *
 * @sample
 * @code{.c}
 * // In pgas SHMEM_SYNC_VALUE is 0, so a static array is ready for use.
 * static long pSync[SHMEM_BARRIER_SYNC_SIZE];
 * const int even_pes = (shmem_n_pes() + 1) / 2;
 * if (shmem_my_pe() % 2 == 0) shmem_barrier(0, 1, even_pes, pSync);
 * @endcode
 *
 * @see shmem_barrier_all(), shmem_team_sync()
 * @{
 */
/** Completes the default context's operations, and waits for the members. */
PGAS_API void PGAS_NAME(shmem_barrier)(int PE_start, int logPE_stride, int PE_size, long* pSync);
/** @} */

/**
 * @defgroup shmem_broadcast64 shmem_broadcast64
 * @ingroup deprecated_calls
 * @brief Broadcasts, collects or exchanges arrays within an active set.
 *
 * The calls move elements of SIZE bits as shmem_broadcast(), shmem_collect(), shmem_fcollect(),
 * shmem_alltoall() and shmem_alltoalls() do on a team. There is one difference: these broadcasts do
 * not write to the root's own `dest`.
 *
 * @param dest The symmetric array that receives the elements. It must be free for writing on all
 *   members before any of them calls.
 * @param source The symmetric array to send.
 * @param dst,sst The distances in elements from one element to the next, in `dest` and in `source`.
 * @param nelems The number of elements, counted as in the replacement.
 * @param PE_root The place of the sender in the active set, from 0. It is not the sender's number
 *   in the job.
 * @param PE_start The number of the first PE in the @ref deprecated_calls "active set".
 * @param logPE_stride The base-2 logarithm of the distance between the numbers of the members.
 * @param PE_size The number of members.
 * @param pSync A symmetric array of SHMEM_SYNC_SIZE elements, all set to SHMEM_SYNC_VALUE before
 *   any member first uses it.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if the active set does not fit in the job or does not include
 * the caller, or if `pSync` is not symmetric. It also ends if `dest` or `source` is not symmetric,
 * if `PE_root` is out of range, or if a stride is less than 1.
 *
 * @typed{shmem_broadcast64, broadcastSIZE collectSIZE fcollectSIZE alltoallSIZE alltoallsSIZE}
 *
 * @see shmem_broadcast(), shmem_collect(), shmem_alltoall()
 */

/**
 * @defgroup shmem_sum_to_all shmem_sum_to_all
 * @ingroup deprecated_calls
 * @brief Combines arrays across an active set, and gives each member the result.
 *
 * The calls compute what shmem_sum_reduce(), shmem_max_reduce(), shmem_and_reduce() and their
 * relatives compute on a team. They have no generic forms.
 *
 * @param dest The symmetric array for the result. It is either `source` itself, or does not overlap
 *   it.
 * @param source The symmetric array that the caller contributes.
 * @param nreduce The number of elements. It is the same on all members.
 * @param PE_start The number of the first PE in the @ref deprecated_calls "active set".
 * @param logPE_stride The base-2 logarithm of the distance between the numbers of the members.
 * @param PE_size The number of members.
 * @param pSync A symmetric array of SHMEM_SYNC_SIZE elements, all set to SHMEM_SYNC_VALUE before
 *   any member first uses it.
 * @param pWrk Work space, which pgas does not use. A portable program passes a symmetric array of
 *   `nreduce / 2 + 1` elements, and of at least SHMEM_REDUCE_MIN_WRKDATA_SIZE.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if the active set does not fit in the job or does not include
 * the caller, or if `pSync` is not symmetric. It also ends if `dest` or `source` is not symmetric,
 * or if `nreduce` is negative.
 *
 * @typed{shmem_sum_to_all, sum_to_all prod_to_all max_to_all min_to_all and_to_all or_to_all
 * xor_to_all}
 *
 * @see shmem_sum_reduce(), shmem_max_reduce(), shmem_and_reduce()
 */
