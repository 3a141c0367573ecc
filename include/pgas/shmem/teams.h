/* Teams. Include <shmem.h>, not this file. */

/**
 * @addtogroup teams
 * A team is an ordered group of PEs, which it numbers from 0. Collectives run on a team.
 * SHMEM_TEAM_WORLD and SHMEM_TEAM_SHARED always exist, and other teams are made by splitting one. A
 * PE can be in 2,048 teams at once, counting those two and its open channels.
 */

/**
 * @defgroup shmem_team_split_strided shmem_team_split_strided
 * @ingroup teams
 * @brief Makes a team of evenly spaced members of another team.
 *
 * Every member of the parent must make the call, with the same `start`, `stride` and `size`. Member
 * `i` of the new team is member `start + i * stride` of the parent.
 *
 * @param parent_team The team to choose from.
 * @param start The number in the parent of the first member.
 * @param stride The distance between members. It may be negative, and may be 0 only if `size` is 1.
 * @param size The number of members.
 * @param config Options for the new team. It may be null if `config_mask` is 0.
 * @param config_mask 0, or SHMEM_TEAM_NUM_CONTEXTS to have that field of `config` read.
 * @param new_team Receives the team, or SHMEM_TEAM_INVALID on a PE that is not a member.
 *
 * @return 0 on success, also on PEs that are not members. All PEs get a nonzero result and
 * SHMEM_TEAM_INVALID if the members do not all lie in the parent, if the parent is
 * SHMEM_TEAM_INVALID, or if a PE is in too many teams.
 *
 * @completion The new team and its parent can be used at once, with no barrier.
 *
 * @errors The job ends with a message if the parent has been destroyed, or if a pointer that the
 * call needs is null.
 *
 * @sample
 * @code{.c}
 * shmem_team_t even;
 * const int size = (shmem_n_pes() + 1) / 2;
 * shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, size, NULL, 0, &even);
 * if (even != SHMEM_TEAM_INVALID) {
 *   assert(shmem_team_my_pe(even) == shmem_my_pe() / 2);
 *   shmem_team_destroy(even);
 * }
 * @endcode
 *
 * @see shmem_team_split_2d(), shmemx_team_split(), shmem_team_destroy()
 * @{
 */
/** Splits off one team. */
PGAS_API int PGAS_NAME(shmem_team_split_strided)(shmem_team_t parent_team, int start, int stride,
                                                 int size, const shmem_team_config_t* config,
                                                 long config_mask, shmem_team_t* new_team);
/** @} */

/**
 * @defgroup shmem_team_split_2d shmem_team_split_2d
 * @ingroup teams
 * @brief Arranges a team as a grid, and makes a team of each row and each column.
 *
 * Every member of the parent must make the call, with the same `xrange`. Member `p` of the parent
 * is in column `p % xrange` and row `p / xrange`. The last row may be short.
 *
 * @param parent_team The team to arrange.
 * @param xrange The length of a row. A value above the size of the parent gives one row.
 * @param xaxis_config,yaxis_config Options for the row and for the column. Each may be null if its
 *   mask is 0.
 * @param xaxis_mask,yaxis_mask 0, or SHMEM_TEAM_NUM_CONTEXTS to have that field of the options
 *   read.
 * @param xaxis_team Receives the caller's row, in which its number is its column.
 * @param yaxis_team Receives the caller's column, in which its number is its row.
 *
 * @return 0 on success. All PEs get a nonzero result, and SHMEM_TEAM_INVALID for both teams, if
 * `xrange` is less than 1, if the parent is SHMEM_TEAM_INVALID, or if a PE is in too many teams.
 *
 * @completion The new teams and their parent can be used at once, with no barrier.
 *
 * @errors The job ends with a message if the parent has been destroyed, or if a pointer that the
 * call needs is null.
 *
 * @sample
 * @code{.c}
 * shmem_team_t row, column;
 * shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row,
 *                     NULL, 0, &column);
 * assert(shmem_team_my_pe(row) == shmem_my_pe() % 2);
 * assert(shmem_team_my_pe(column) == shmem_my_pe() / 2);
 * shmem_team_destroy(row);
 * shmem_team_destroy(column);
 * @endcode
 *
 * @see shmem_team_split_strided(), shmem_team_destroy()
 * @{
 */
/** Splits a team into rows and columns. */
PGAS_API int PGAS_NAME(shmem_team_split_2d)(shmem_team_t parent_team, int xrange,
                                            const shmem_team_config_t* xaxis_config,
                                            long xaxis_mask, shmem_team_t* xaxis_team,
                                            const shmem_team_config_t* yaxis_config,
                                            long yaxis_mask, shmem_team_t* yaxis_team);
/** @} */

/**
 * @defgroup shmem_team_my_pe shmem_team_my_pe
 * @ingroup teams
 * @brief Tells the size of a team, and the numbers of its members.
 *
 * These calls are not collective, and do not communicate.
 *
 * @param team The team to ask about.
 * @param src_team The team in which `src_pe` is numbered.
 * @param src_pe The number to translate.
 * @param dest_team The team whose number for that PE is wanted.
 *
 * @return The number, or -1 if a team is SHMEM_TEAM_INVALID. shmem_team_translate_pe() also returns
 * -1 if `src_pe` is out of range, or if that PE is not in `dest_team`.
 *
 * @errors The job ends with a message if a team has been destroyed.
 *
 * @sample
 * @code{.c}
 * shmem_team_t node = SHMEM_TEAM_SHARED;
 * const int leader = shmem_team_translate_pe(node, 0, SHMEM_TEAM_WORLD);
 * printf("PE %d is the first of the %d on my node\n", leader,
 *        shmem_team_n_pes(node));
 * @endcode
 *
 * @see shmem_my_pe(), shmem_team_split_strided()
 * @{
 */
/** Returns the caller's number in a team. */
PGAS_API int PGAS_NAME(shmem_team_my_pe)(shmem_team_t team);
/** Returns the number of members. */
PGAS_API int PGAS_NAME(shmem_team_n_pes)(shmem_team_t team);
/** Turns a PE's number in one team into its number in another. */
PGAS_API int PGAS_NAME(shmem_team_translate_pe)(shmem_team_t src_team, int src_pe,
                                                shmem_team_t dest_team);
/** @} */

/**
 * @defgroup shmem_team_get_config shmem_team_get_config
 * @ingroup teams
 * @brief Tells the options with which a team was made.
 *
 * The only option is `num_contexts`, which is 0 unless the split set it. It limits nothing in pgas:
 * any team can have as many contexts as fit in memory.
 *
 * @param team The team to ask about.
 * @param config_mask SHMEM_TEAM_NUM_CONTEXTS to have that field written, or 0.
 * @param config Receives the fields that the mask names.
 *
 * @return 0, or a nonzero value if `team` is SHMEM_TEAM_INVALID.
 *
 * @errors The job ends with a message if the team has been destroyed, or if `config` is null and
 * the mask names a field.
 *
 * @see shmem_team_split_strided(), shmem_team_create_ctx()
 * @{
 */
/** Reads the options of a team. */
PGAS_API int PGAS_NAME(shmem_team_get_config)(shmem_team_t team, long config_mask,
                                              shmem_team_config_t* config);
/** @} */

/**
 * @defgroup shmem_team_destroy shmem_team_destroy
 * @ingroup teams
 * @brief Destroys a team.
 *
 * Every member must make the call. It also destroys the contexts that the team still has.
 *
 * @param team A team that a split has made. With SHMEM_TEAM_INVALID the call does nothing.
 *
 * @completion The call completes the operations of those contexts, and waits for the team's
 * unfinished `_nb` collectives.
 *
 * @errors The job ends with a message if `team` is SHMEM_TEAM_WORLD or SHMEM_TEAM_SHARED, or has
 * been destroyed already.
 *
 * @see shmem_team_split_strided(), shmem_ctx_destroy()
 * @{
 */
/** Frees a team and its contexts. */
PGAS_API void PGAS_NAME(shmem_team_destroy)(shmem_team_t team);
/** @} */
