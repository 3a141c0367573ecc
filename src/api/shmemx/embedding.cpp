// What another language's runtime needs in order to host the library.
#include <shmemx.h>

#include "api/entry.hpp"
#include "runtime/tasks.hpp"

const shmem_team_t shmemx_team_world = SHMEM_TEAM_WORLD;
const shmem_team_t shmemx_team_shared = SHMEM_TEAM_SHARED;
const shmem_team_t shmemx_team_invalid = SHMEM_TEAM_INVALID;
const shmem_ctx_t shmemx_ctx_default = SHMEM_CTX_DEFAULT;
const shmem_ctx_t shmemx_ctx_invalid = SHMEM_CTX_INVALID;

PGAS_EXPORT void shmemx_set_yield_hook(shmemx_yield_hook hook_or_null, void* user) {
  pgas::tasks::set_yield_hook(hook_or_null, user);
}
