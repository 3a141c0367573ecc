/* Hosting the library in another language's runtime. Include <shmemx.h>, not this file. */
#ifndef PGAS_SHMEMX_EMBEDDING_H
#define PGAS_SHMEMX_EMBEDDING_H

#include "../../shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup shmemx_set_yield_hook shmemx_set_yield_hook
 * @ingroup extensions
 * @brief Lets a task scheduler run other tasks while a call waits.
 *
 * Whenever a call of this thread waits and finds nothing to do, it calls the hook. The hook may
 * call the library, or switch to tasks that do, at any thread level. It must return on the same
 * thread, and may not throw. It is not called inside handlers or callbacks, nor during
 * initialization or finalization.
 *
 * Tasks follow the rules for threads. For instance, only one task at a time makes the collective
 * calls of a team. A call whose task is set aside may stand still until that task runs again.
 *
 * The hook may be set at any time, even before shmem_init().
 *
 * @param hook_or_null The hook for the calling thread, or null to remove it.
 * @param user A pointer that is passed on to the hook.
 *
 * @see pgas_on_complete(), shmem_init_thread()
 * @{
 */
/** A hook, which returns nonzero if other tasks are ready to run, which keeps the thread awake. */
typedef int (*shmemx_yield_hook)(void* user);
/** Sets the hook of the calling thread. */
PGAS_API void shmemx_set_yield_hook(shmemx_yield_hook hook_or_null, void* user);
/** @} */

#define PGAS_DATA extern __attribute__((__visibility__("default")))

/**
 * @defgroup shmemx_team_world shmemx_team_world
 * @ingroup extensions
 * @brief Gives the predefined handles to languages that cannot read C macros.
 *
 * The library exports these variables for foreign-function interfaces. They are valid at any time,
 * even before shmem_init().
 *
 * @see shmem_team_my_pe(), shmem_ctx_create()
 * @{
 */
/** The value of SHMEM_TEAM_WORLD. */
PGAS_DATA const shmem_team_t shmemx_team_world;
/** The value of SHMEM_TEAM_SHARED. */
PGAS_DATA const shmem_team_t shmemx_team_shared;
/** The value of SHMEM_TEAM_INVALID. */
PGAS_DATA const shmem_team_t shmemx_team_invalid;
/** The value of SHMEM_CTX_DEFAULT. */
PGAS_DATA const shmem_ctx_t shmemx_ctx_default;
/** The value of SHMEM_CTX_INVALID. */
PGAS_DATA const shmem_ctx_t shmemx_ctx_invalid;
/** @} */

#undef PGAS_DATA

#ifdef __cplusplus
}
#endif

#endif
