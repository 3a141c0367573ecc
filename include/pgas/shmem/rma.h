/* Puts and gets. Include <shmem.h>, not this file. The signatures are in detail/calls.h. */

/**
 * @addtogroup rma
 * A put writes to another PE's symmetric memory, and a get reads from it. The target PE makes no
 * call, and is not told. The local buffer may be any memory, even the stack.
 *
 * Two puts may arrive in either order, and so may the elements of one put. Within a node they
 * happen to arrive at once, which hides a missing shmem_fence() or shmem_quiet().
 * `oshrun --shuffle` exposes such mistakes.
 */

/**
 * @defgroup shmem_put shmem_put
 * @ingroup rma
 * @brief Copies an array to another PE.
 *
 * The call copies `nelems` elements from `source` on the caller to `dest` on PE `pe`.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param dest The symmetric address to write to.
 * @param source The elements to send. It may be any memory of the caller.
 * @param nelems The number of elements. An element has SIZE bits in the sized forms, and one byte
 *   in the `mem` forms. With 0, nothing is copied and the data pointers may be null.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @completion The call returns when `source` may be changed again, which may be before the data has
 * arrived. An `_nbi` form returns sooner, and its `source` must stay unchanged until shmem_quiet().
 *
 * shmem_fence() makes the data arrive before later puts and atomics to the same PE. shmem_quiet()
 * and shmem_barrier_all() wait until it has arrived.
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the remote elements are not all in symmetric memory, or if the local pointer is null.
 * `oshrun --check` also finds a put that runs past the end of its block or variable.
 *
 * @typed{shmem_put, put put_nbi}
 *
 * @sample
 * @code{.c}
 * static long inbox[2];
 * const int me = shmem_my_pe(), n = shmem_n_pes();
 * const long letter[2] = {me, 42};
 * shmem_put(inbox, letter, 2, (me + 1) % n);
 * shmem_barrier_all();
 * assert(inbox[0] == (me + n - 1) % n);
 * @endcode
 *
 * @see shmem_p(), shmem_get(), shmem_iput(), shmem_put_signal(), shmem_quiet()
 */

/**
 * @defgroup shmem_get shmem_get
 * @ingroup rma
 * @brief Copies an array from another PE.
 *
 * The call copies `nelems` elements from `source` on PE `pe` to `dest` on the caller.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param dest Where the elements go. It may be any memory of the caller.
 * @param source The symmetric address to read from. It may be a `static const` object.
 * @param nelems The number of elements. An element has SIZE bits in the sized forms, and one byte
 *   in the `mem` forms. With 0, nothing is copied and the data pointers may be null.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @completion The data is in `dest` when the call returns. An `_nbi` form returns at once, and its
 * `dest` must not be used until shmem_quiet(). Many `_nbi` gets and one quiet are much faster
 * between nodes than as many blocking gets.
 *
 * A get may pass the caller's own earlier put to the same place, unless a shmem_quiet() lies
 * between them.
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the remote elements are not all in symmetric memory, or if the local pointer is null.
 *
 * @typed{shmem_get, get get_nbi}
 *
 * @sample
 * @code{.c}
 * static double row[3];
 * row[2] = shmem_my_pe() + 0.5;
 * shmem_barrier_all();
 * double copy[3];
 * shmem_get(copy, row, 3, 0);
 * assert(copy[2] == 0.5);
 * @endcode
 *
 * @see shmem_g(), shmem_put(), shmem_iget(), shmemx_gather()
 */

/**
 * @defgroup shmem_p shmem_p
 * @ingroup rma
 * @brief Writes one value to another PE.
 *
 * The call stores `value` in `dest` on PE `pe`. It is not atomic. For a flag that another PE waits
 * on, use shmem_atomic_set().
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param dest The symmetric address to write to.
 * @param value The value to store.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @completion The call may return before the value has arrived. shmem_fence() orders it and
 * shmem_quiet() completes it.
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, or if
 * `dest` is not symmetric.
 *
 * @typed{shmem_p, p}
 *
 * @see shmem_g(), shmem_put()
 */

/**
 * @defgroup shmem_g shmem_g
 * @ingroup rma
 * @brief Reads one value from another PE.
 *
 * The read is not atomic. If the value may change meanwhile, use shmem_atomic_fetch().
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param source The symmetric address to read from.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @return The value of `source` on PE `pe`.
 *
 * @completion The call is complete when it returns, so between nodes each one takes a round trip.
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, or if
 * `source` is not symmetric.
 *
 * @typed{shmem_g, g}
 *
 * @sample
 * @code{.c}
 * static int square;
 * square = shmem_my_pe() * shmem_my_pe();
 * shmem_barrier_all();
 * const int last = shmem_n_pes() - 1;
 * assert(shmem_g(&square, last) == last * last);
 * @endcode
 *
 * @see shmem_p(), shmem_get()
 */

/**
 * @defgroup shmem_iput shmem_iput
 * @ingroup rma
 * @brief Copies evenly spaced elements or blocks to another PE.
 *
 * shmem_iput() copies `source[i * sst]` on the caller to `dest[i * dst]` on PE `pe`, for each `i`
 * below `nelems`. shmem_ibput() does the same for `nblocks` blocks of `bsize` adjacent elements.
 * The gaps are left alone.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param dest The symmetric address of the first element to write.
 * @param source The first element to send. It may be any memory of the caller.
 * @param dst The stride in `dest`: the distance in elements from the start of one element or block
 *   to the start of the next.
 * @param sst The stride in `source`.
 * @param nelems The number of elements to copy, which may be 0.
 * @param bsize The number of elements in a block, which may be 0.
 * @param nblocks The number of blocks to copy, which may be 0.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @completion The call returns when `source` may be changed again. shmem_fence() orders the data
 * and shmem_quiet() completes it.
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the remote elements are not all in symmetric memory, or if the local pointer is null. It also
 * ends if a stride is less than 1, or less than `bsize`.
 *
 * @typed{shmem_iput, iput ibput}
 *
 * @sample
 * @code{.c}
 * static int matrix[3][4];
 * const int column[3] = {7, 8, 9};
 * const int next = (shmem_my_pe() + 1) % shmem_n_pes();
 * shmem_iput(&matrix[0][1], column, 4, 1, 3, next);
 * shmem_barrier_all();
 * assert(matrix[2][1] == 9);
 * @endcode
 *
 * @see shmem_iget(), shmem_put(), shmemx_put_strided()
 */

/**
 * @defgroup shmem_iget shmem_iget
 * @ingroup rma
 * @brief Copies evenly spaced elements or blocks from another PE.
 *
 * shmem_iget() copies `source[i * sst]` on PE `pe` to `dest[i * dst]` on the caller, for each `i`
 * below `nelems`. shmem_ibget() does the same for `nblocks` blocks of `bsize` adjacent elements.
 * The gaps are left alone.
 *
 * @param ctx The context to use. The forms without it use SHMEM_CTX_DEFAULT.
 * @param dest Where the first element goes. It may be any memory of the caller.
 * @param source The symmetric address of the first element to read.
 * @param dst The stride in `dest`: the distance in elements from the start of one element or block
 *   to the start of the next.
 * @param sst The stride in `source`.
 * @param nelems The number of elements to copy, which may be 0.
 * @param bsize The number of elements in a block, which may be 0.
 * @param nblocks The number of blocks to copy, which may be 0.
 * @param pe The number of the target PE, which may be the caller. With `ctx`, it is the number in
 *   that context's team.
 *
 * @completion The data is in `dest` when the call returns.
 *
 * @errors The job ends with a message if `pe` is out of range, if `ctx` is SHMEM_CTX_INVALID, if
 * the remote elements are not all in symmetric memory, or if the local pointer is null. It also
 * ends if a stride is less than 1, or less than `bsize`.
 *
 * @typed{shmem_iget, iget ibget}
 *
 * @sample
 * @code{.c}
 * static const int matrix[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
 * int corner[2][2];
 * shmem_ibget(&corner[0][0], &matrix[1][1], 2, 3, 2, 2, 0);
 * assert(corner[0][0] == 5 && corner[1][1] == 9);
 * @endcode
 *
 * @see shmem_iput(), shmem_get(), shmemx_get_strided()
 */

PGAS_RMA_CALLS(PGAS_DECLARE_WITH_CTX)
