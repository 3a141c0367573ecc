/* Contexts and sessions. Include <shmem.h>, not this file. */

/**
 * @addtogroup contexts
 * A context is a separate stream of puts, gets and atomics. A fence or a quiet applies to one
 * context, so a thread or a stage of a pipeline can wait for its own transfers alone. Most programs
 * need only the default context.
 */

/**
 * @defgroup shmem_ctx_create shmem_ctx_create
 * @ingroup contexts
 * @brief Makes a context.
 *
 * The call is not collective, and opens no connection. Every call on the new context takes PE
 * numbers of the context's team.
 *
 * @param team The team that numbers the PEs.
 * @param options 0, or SHMEM_CTX_SERIALIZED, SHMEM_CTX_PRIVATE and SHMEM_CTX_NOSTORE joined by `|`.
 *   They are promises about how the program will use the context. pgas accepts them, and behaves
 *   the same without them.
 * @param ctx Receives the context, or SHMEM_CTX_INVALID if the call fails.
 *
 * @return 0 on success. It is nonzero if `options` has an unknown bit, or if `team` is
 * SHMEM_TEAM_INVALID.
 *
 * @errors The job ends with a message if `ctx` is null, or if the team has been destroyed.
 *
 * @sample
 * @code{.c}
 * static int box;
 * shmem_ctx_t ctx;
 * if (shmem_ctx_create(0, &ctx) != 0) ctx = SHMEM_CTX_DEFAULT;
 * shmem_p(ctx, &box, 42, (shmem_my_pe() + 1) % shmem_n_pes());
 * shmem_ctx_quiet(ctx);  // A barrier would not complete this context.
 * shmem_sync_all();
 * assert(box == 42);
 * if (ctx != SHMEM_CTX_DEFAULT) shmem_ctx_destroy(ctx);
 * @endcode
 *
 * @see shmem_ctx_destroy(), shmem_ctx_quiet(), shmem_ctx_get_team()
 * @{
 */
/** Makes a context for SHMEM_TEAM_WORLD. */
PGAS_API int PGAS_NAME(shmem_ctx_create)(long options, shmem_ctx_t* ctx);
/** Makes a context for a given team. */
PGAS_API int PGAS_NAME(shmem_team_create_ctx)(shmem_team_t team, long options, shmem_ctx_t* ctx);
/** @} */

/**
 * @defgroup shmem_ctx_destroy shmem_ctx_destroy
 * @ingroup contexts
 * @brief Destroys a context.
 *
 * The call is not collective. The handle may not be used afterwards.
 *
 * @param ctx The context. With SHMEM_CTX_INVALID the call does nothing.
 *
 * @completion The call first completes the context's operations, as shmem_ctx_quiet() does.
 *
 * @errors The job ends with a message if `ctx` is SHMEM_CTX_DEFAULT. It also ends for a context
 * that has been destroyed already, unless a later context has reused the handle.
 *
 * @see shmem_ctx_create(), shmem_team_destroy()
 * @{
 */
/** Completes a context's operations, and frees it. */
PGAS_API void PGAS_NAME(shmem_ctx_destroy)(shmem_ctx_t ctx);
/** @} */

/**
 * @defgroup shmem_ctx_get_team shmem_ctx_get_team
 * @ingroup contexts
 * @brief Tells which team a context belongs to.
 *
 * The default context and those from shmem_ctx_create() belong to SHMEM_TEAM_WORLD.
 *
 * @param ctx The context to ask about.
 * @param team Receives the team, or SHMEM_TEAM_INVALID if `ctx` is SHMEM_CTX_INVALID.
 *
 * @return 0, or a nonzero value if `ctx` is SHMEM_CTX_INVALID.
 *
 * @errors The job ends with a message if `team` is null.
 *
 * @see shmem_team_create_ctx()
 * @{
 */
/** Gives the team that numbers a context's PEs. */
PGAS_API int PGAS_NAME(shmem_ctx_get_team)(shmem_ctx_t ctx, shmem_team_t* team);
/** @} */

/**
 * @defgroup shmem_ctx_session_start shmem_ctx_session_start
 * @ingroup contexts
 * @brief Announces a run of small operations, so that they are sent in batches.
 *
 * Between nodes, pgas packs small puts and atomics into larger messages once they come in a fast
 * burst. In a session with SHMEM_CTX_SESSION_BATCH it packs them from the first one on, and holds a
 * pack for up to 2 ms. That helps a loop that is slow, or that spreads its operations over many
 * PEs. Within a node a session changes nothing.
 *
 * The calls are not collective. Sessions do not nest, and a spare stop does no harm.
 *
 * @param ctx The context. With SHMEM_CTX_INVALID the calls do nothing.
 * @param options SHMEM_CTX_SESSION_BATCH, or 0. Other bits are ignored.
 * @param config An estimate of the number of operations. pgas ignores it, so it may be null.
 * @param config_mask SHMEM_CTX_SESSION_TOTAL_OPS, or 0. pgas ignores it.
 *
 * @completion A session changes no rule of order or completion. Stopping one is not a quiet.
 *
 * @sample
 * @code{.c}
 * static long bins[64];
 * shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
 * shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, NULL, 0);
 * for (int i = 0; i < 1000; i++) {
 *   shmem_atomic_inc(ctx, &bins[i % 64], i % shmem_n_pes());
 * }
 * shmem_ctx_session_stop(ctx);
 * shmem_barrier_all();
 * @endcode
 *
 * @see shmem_ctx_quiet(), shmemx_scatter_add()
 * @{
 */
/** Starts a session. */
PGAS_API void PGAS_NAME(shmem_ctx_session_start)(shmem_ctx_t ctx, long options,
                                                 const shmem_ctx_session_config_t* config,
                                                 long config_mask);
/** Stops the session. */
PGAS_API void PGAS_NAME(shmem_ctx_session_stop)(shmem_ctx_t ctx);
/** @} */
