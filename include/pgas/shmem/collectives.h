/* Collectives. Include <shmem.h>, not this file. The signatures are in detail/calls.h. */

/**
 * @addtogroup collectives
 * All members of a team make its collective calls in the same order, one thread at a time, and name
 * the same symmetric objects. No barrier is needed between two calls. But a member that calls early
 * may write to the `dest` of one that has not called yet, so every member must have finished with
 * the old contents of `dest` before any member calls. A loop can ensure that by alternating between
 * two buffers, or with shmem_team_sync().
 */

/**
 * @defgroup shmem_broadcast shmem_broadcast
 * @ingroup collectives
 * @brief Copies an array from one member of a team to all members.
 *
 * The root's `source` is copied to `dest` on every member, the root included. `dest` must be free
 * for writing on all members before any of them calls.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param dest The symmetric array that receives the elements. It may be `source`.
 * @param source The symmetric array to send. Only the root's contents are read.
 * @param nelems The number of elements, or of bytes for the `mem` form. It is the same on all
 *   members.
 * @param PE_root The number in `team` of the PE that sends.
 *
 * @return 0. An error ends the job instead.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if `team` is SHMEM_TEAM_INVALID or has been destroyed, or if
 * `dest` or `source` is not symmetric. `oshrun --check` also finds members whose calls do not
 * match. The job also ends if `PE_root` is out of range.
 *
 * @typed{shmem_broadcast, broadcast}
 *
 * @sample
 * @code{.c}
 * static int input, steps;
 * if (shmem_my_pe() == 0) input = 500;
 * shmem_broadcast(SHMEM_TEAM_WORLD, &steps, &input, 1, 0);
 * assert(steps == 500);
 * @endcode
 *
 * @see shmem_collect(), shmemx_broadcast()
 */

/**
 * @defgroup shmem_collect shmem_collect
 * @ingroup collectives
 * @brief Joins the arrays of all members of a team, and gives each the result.
 *
 * `dest` receives the `source` of member 0, then that of member 1, and so on. With shmem_collect()
 * each member may give a different number of elements. With shmem_fcollect() all give the same
 * number, which saves exchanging the counts. `dest` must be free for writing on all members before
 * any of them calls.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param dest A symmetric array with room for the elements of all members. It may not overlap
 *   `source`.
 * @param source The symmetric array that the caller contributes.
 * @param nelems The number of elements that the caller contributes, or of bytes for the `mem`
 *   forms.
 *
 * @return 0. An error ends the job instead.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if `team` is SHMEM_TEAM_INVALID or has been destroyed, or if
 * `dest` or `source` is not symmetric. `oshrun --check` also finds members whose calls do not
 * match.
 *
 * @typed{shmem_collect, collect fcollect}
 *
 * @sample
 * @code{.c}
 * static int mine;
 * int* all = shmem_malloc(shmem_n_pes() * sizeof(int));
 * mine = 10 * shmem_my_pe();
 * shmem_fcollect(SHMEM_TEAM_WORLD, all, &mine, 1);
 * for (int pe = 0; pe < shmem_n_pes(); pe++) assert(all[pe] == 10 * pe);
 * shmem_free(all);
 * @endcode
 *
 * @see shmem_alltoall(), shmem_broadcast()
 */

/**
 * @defgroup shmem_alltoall shmem_alltoall
 * @ingroup collectives
 * @brief Sends a different block from each member of a team to each member.
 *
 * `source` and `dest` each hold one block of `nelems` elements for every member. Block `j` of
 * member `i` arrives as block `i` of member `j`. `dest` must be free for writing on all members
 * before any of them calls.
 *
 * shmem_alltoalls() spaces out the elements: `source[sst * (j * nelems + k)]` on member `i` goes to
 * `dest[dst * (i * nelems + k)]` on member `j`. The gaps are left alone.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param dest The symmetric array that receives the blocks. It may not overlap `source`.
 * @param source The symmetric array of blocks to send.
 * @param dst The distance in elements from one element of `dest` to the next.
 * @param sst The distance in elements from one element of `source` to the next.
 * @param nelems The number of elements in one block, or of bytes for the `mem` forms. It is the
 *   same on all members.
 *
 * @return 0. An error ends the job instead.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if `team` is SHMEM_TEAM_INVALID or has been destroyed, or if
 * `dest` or `source` is not symmetric. `oshrun --check` also finds members whose calls do not
 * match. The job also ends if a stride is less than 1.
 *
 * @typed{shmem_alltoall, alltoall alltoalls}
 *
 * @sample
 * @code{.c}
 * const int me = shmem_my_pe(), n = shmem_n_pes();
 * int* out = shmem_malloc(n * sizeof(int));
 * int* in = shmem_malloc(n * sizeof(int));
 * for (int pe = 0; pe < n; pe++) out[pe] = 100 * me + pe;
 * shmem_alltoall(SHMEM_TEAM_WORLD, in, out, 1);
 * for (int pe = 0; pe < n; pe++) assert(in[pe] == 100 * pe + me);
 * shmem_free(in);
 * shmem_free(out);
 * @endcode
 *
 * @see shmem_collect()
 */

PGAS_MOVEMENT_CALLS(PGAS_DECLARE)

/**
 * @defgroup shmem_sum_reduce shmem_sum_reduce
 * @ingroup collectives
 * @brief Adds or multiplies arrays across a team, and gives each member the result.
 *
 * `dest[i]` becomes the sum or the product of `source[i]` over all members. Integers wrap around.
 * Floating-point values are combined in a fixed order, so all members get the same bits, in every
 * run that has the same PEs on each node.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param dest The symmetric array for the result. It is either `source` itself, or does not overlap
 *   it and is free for writing on all members before any of them calls.
 * @param source The symmetric array that the caller contributes.
 * @param nelems The number of elements. It is the same on all members.
 *
 * @return 0. An error ends the job instead.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if `team` is SHMEM_TEAM_INVALID or has been destroyed, or if
 * `dest` or `source` is not symmetric. `oshrun --check` also finds members whose calls do not
 * match.
 *
 * @typed{shmem_sum_reduce, sum_reduce prod_reduce}
 *
 * @sample
 * @code{.c}
 * static double part, total;
 * part = 0.5;
 * shmem_sum_reduce(SHMEM_TEAM_WORLD, &total, &part, 1);
 * assert(total == 0.5 * shmem_n_pes());
 * @endcode
 *
 * @see shmem_max_reduce(), shmem_and_reduce(), shmem_sum_inscan(), shmemx_reduce()
 */

/**
 * @defgroup shmem_max_reduce shmem_max_reduce
 * @ingroup collectives
 * @brief Finds the largest or smallest values across a team.
 *
 * On every member, `dest[i]` becomes the maximum or the minimum of `source[i]` over all members. It
 * is NaN if any member's element is NaN.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param dest The symmetric array for the result. It is either `source` itself, or does not overlap
 *   it and is free for writing on all members before any of them calls.
 * @param source The symmetric array that the caller contributes.
 * @param nelems The number of elements. It is the same on all members.
 *
 * @return 0. An error ends the job instead.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if `team` is SHMEM_TEAM_INVALID or has been destroyed, or if
 * `dest` or `source` is not symmetric. `oshrun --check` also finds members whose calls do not
 * match.
 *
 * @typed{shmem_max_reduce, max_reduce min_reduce}
 *
 * @see shmem_sum_reduce(), shmemx_reduce()
 */

/**
 * @defgroup shmem_and_reduce shmem_and_reduce
 * @ingroup collectives
 * @brief Combines the bits of arrays across a team.
 *
 * On every member, `dest[i]` becomes the bitwise and, or, or exclusive or of `source[i]` over all
 * members.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param dest The symmetric array for the result. It is either `source` itself, or does not overlap
 *   it and is free for writing on all members before any of them calls.
 * @param source The symmetric array that the caller contributes.
 * @param nelems The number of elements. It is the same on all members.
 *
 * @return 0. An error ends the job instead.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if `team` is SHMEM_TEAM_INVALID or has been destroyed, or if
 * `dest` or `source` is not symmetric. `oshrun --check` also finds members whose calls do not
 * match.
 *
 * @typed{shmem_and_reduce, and_reduce or_reduce xor_reduce}
 *
 * @see shmem_sum_reduce(), shmem_atomic_and()
 */

/**
 * @defgroup shmem_sum_inscan shmem_sum_inscan
 * @ingroup collectives
 * @brief Computes running sums over the members of a team.
 *
 * With shmem_sum_inscan(), `dest[i]` on member `m` becomes the sum of `source[i]` over members 0 to
 * `m`. shmem_sum_exscan() leaves out member `m` itself, so member 0 gets zeros. Integers wrap
 * around.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param dest The symmetric array for the result. It is either `source` itself, or does not overlap
 *   it and is free for writing on all members before any of them calls.
 * @param source The symmetric array that the caller contributes.
 * @param nelems The number of elements. It is the same on all members.
 *
 * @return 0. An error ends the job instead.
 *
 * @completion When the call returns, the caller's `dest` holds the result and its `source` may be
 * changed. Other members may not have finished yet, and earlier puts are not completed.
 *
 * @errors The job ends with a message if `team` is SHMEM_TEAM_INVALID or has been destroyed, or if
 * `dest` or `source` is not symmetric. `oshrun --check` also finds members whose calls do not
 * match.
 *
 * @typed{shmem_sum_inscan, sum_inscan sum_exscan}
 *
 * @sample
 * @code{.c}
 * static long rows, first_row;
 * rows = 25;
 * shmem_sum_exscan(SHMEM_TEAM_WORLD, &first_row, &rows, 1);
 * assert(first_row == 25 * shmem_my_pe());
 * @endcode
 *
 * @see shmem_sum_reduce()
 */

PGAS_REDUCE_CALLS(PGAS_DECLARE)
