/* Teams by color, and collectives on any memory. Include <shmemx.h>, not this file. */
#ifndef PGAS_SHMEMX_COLLECTIVES_H
#define PGAS_SHMEMX_COLLECTIVES_H

#include "../am.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup shmemx_team_split shmemx_team_split
 * @ingroup extensions
 * @brief Splits a team into one team for each color.
 *
 * Every member of the parent must make the call. The PEs that pass the same color form a team,
 * which every standard call accepts.
 *
 * @param parent The team to split.
 * @param color Chooses the caller's team. With a negative color the caller joins none.
 * @param key Orders the members of a team. Equal keys keep the order of the parent.
 * @param config Options for the new team. It may be null if `config_mask` is 0.
 * @param config_mask 0, or SHMEM_TEAM_NUM_CONTEXTS to have that field of `config` read.
 * @param new_team Receives the caller's team, or SHMEM_TEAM_INVALID.
 *
 * @return 0 on success. All PEs get a nonzero result if the parent is SHMEM_TEAM_INVALID, or if a
 * PE is in too many teams.
 *
 * @completion The new teams and their parent can be used at once, with no barrier.
 *
 * @errors The job ends with a message if the parent has been destroyed, or if a pointer that the
 * call needs is null.
 *
 * @sample
 * @code{.c}
 * shmem_team_t third;
 * const int color = shmem_my_pe() % 3;
 * shmemx_team_split(SHMEM_TEAM_WORLD, color, 0, NULL, 0, &third);
 * assert(shmem_team_my_pe(third) == shmem_my_pe() / 3);
 * shmem_team_destroy(third);
 * @endcode
 *
 * @see shmem_team_split_strided(), shmem_team_destroy()
 * @{
 */
/** Makes teams of any shape. */
PGAS_API int shmemx_team_split(shmem_team_t parent, int color, int key,
                               const shmem_team_config_t* config, long config_mask,
                               shmem_team_t* new_team);
/** @} */

/**
 * @defgroup shmemx_broadcast shmemx_broadcast
 * @ingroup extensions
 * @brief Copies a buffer in any memory from one member of a team to the others.
 *
 * All members must start the team's collectives in the same order, and must all use the same form:
 * a blocking call does not match an `_nb` call.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param buffer A plain pointer to the data on the root, and to the room for it elsewhere. It need
 *   not be symmetric.
 * @param bytes The size of the buffer. It is the same on all members.
 * @param root The number in `team` of the PE that sends.
 * @param request Receives a request for pgas_wait().
 *
 * @completion The caller may use its buffer again when the blocking call returns, or when the
 * request completes. shmemx_barrier_nb() tells how `_nb` collectives make progress.
 *
 * @errors The job ends with a message if the team does not exist, if `root` is out of range, if
 * `buffer` is null or portable, or if `request` is null.
 *
 * @see shmem_broadcast(), shmemx_reduce()
 * @{
 */
/** Broadcasts, and waits until the caller's part is done. */
PGAS_API void shmemx_broadcast(shmem_team_t team, void* buffer, size_t bytes, int root);
/** Starts a broadcast. */
PGAS_API void shmemx_broadcast_nb(shmem_team_t team, void* buffer, size_t bytes, int root,
                                  pgas_request* request);
/** @} */

/**
 * @defgroup shmemx_reduce shmemx_reduce
 * @ingroup extensions
 * @brief Combines arrays in any memory across a team, with the program's own operator.
 *
 * Every member gets the same bits. All members must start the team's collectives in the same order,
 * and must all use the same form: a blocking call does not match an `_nb` call.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param dest A plain pointer to the room for the result. It is either `source` itself, or does not
 *   overlap it.
 * @param source A plain pointer to the elements that the caller contributes.
 * @param count The number of elements. It is the same on all members.
 * @param element_bytes The size of one element. Its type may need an alignment of at most 64.
 * @param combine The operator.
 * @param user A pointer that is passed on to `combine`.
 * @param request Receives a request for pgas_wait().
 *
 * @completion The caller may use its buffers again when the blocking call returns, or when the
 * request completes. shmemx_barrier_nb() tells how `_nb` collectives make progress.
 *
 * @errors The job ends with a message if the team does not exist, if `element_bytes` is 0, if a
 * buffer is null or portable, or if `combine` or `request` is null.
 *
 * @sample
 * @code{.c}
 * #include <assert.h>
 * #include <shmemx.h>
 *
 * typedef struct {
 *   double score;
 *   int pe;
 * } Best;
 *
 * static void keep_best(void* left, const void* right, size_t count,
 *                       void* user) {
 *   Best* best = left;
 *   const Best* other = right;
 *   for (size_t i = 0; i < count; i++) {
 *     if (other[i].score > best[i].score) best[i] = other[i];
 *   }
 * }
 *
 * int main(void) {
 *   shmem_init();
 *   Best best = {1.5 * shmem_my_pe(), shmem_my_pe()};
 *   shmemx_reduce(SHMEM_TEAM_WORLD, &best, &best, 1, sizeof best,
 *                 keep_best, NULL);
 *   assert(best.pe == shmem_n_pes() - 1);
 *   shmem_finalize();
 * }
 * @endcode
 *
 * @see shmem_sum_reduce(), shmemx_broadcast()
 * @{
 */
/**
 * An operator, which sets `left[i]` to `left[i]` combined with `right[i]`, for each `i` below
 * `count`. It must be associative, but need not commute: `left` comes from the members with lower
 * numbers. It may neither call this library nor throw.
 */
typedef void (*shmemx_operator)(void* left, const void* right, size_t count, void* user);
/** Reduces, and waits for the result. */
PGAS_API void shmemx_reduce(shmem_team_t team, void* dest, const void* source, size_t count,
                            size_t element_bytes, shmemx_operator combine, void* user);
/** Starts a reduction. */
PGAS_API void shmemx_reduce_nb(shmem_team_t team, void* dest, const void* source, size_t count,
                               size_t element_bytes, shmemx_operator combine, void* user,
                               pgas_request* request);
/** @} */

/**
 * @defgroup shmemx_barrier_nb shmemx_barrier_nb
 * @ingroup extensions
 * @brief Starts a barrier, and lets the caller work until the others arrive.
 *
 * The call first completes the caller's transfers, as shmem_quiet() does.
 *
 * Any number of `_nb` collectives may be unfinished at once, also during blocking ones, and they
 * may complete in any order. They advance only inside the calls that run handlers, which
 * pgas_am_register() lists. So a PE that computes should call pgas_test() now and then.
 * shmem_team_destroy() and shmem_finalize() wait for them.
 *
 * @param team The PEs that take part. Every member must make the call.
 * @param request Receives a request for pgas_wait().
 *
 * @completion The request completes once every member has made the call.
 *
 * @errors The job ends with a message if the team does not exist, or if `request` is null.
 *
 * @sample
 * @code{.c}
 * pgas_request barrier;
 * shmemx_barrier_nb(SHMEM_TEAM_WORLD, &barrier);
 * while (pgas_test(&barrier, NULL) == PGAS_AGAIN) {
 *   // Do a piece of other work.
 * }
 * @endcode
 *
 * @see shmem_barrier_all(), pgas_test()
 * @{
 */
/** Enters a barrier without waiting for the other members. */
PGAS_API void shmemx_barrier_nb(shmem_team_t team, pgas_request* request);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
