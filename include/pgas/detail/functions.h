/* Declares every function under the name PGAS_NAME(name). Not an interface: <shmem.h> includes
 * this once for the standard names, and <pshmem.h> once more for the profiling twins. That is why
 * this file and those in pgas/shmem have no include guards. */

/* These turn a row of calls.h into declarations. */
#define PGAS_DECLARE(name, op, T, Result, parameters, arguments) \
  PGAS_API Result PGAS_NAME(shmem##name) parameters;
#define PGAS_DECLARE_WITH_CTX(name, op, T, Result, parameters, arguments) \
  PGAS_DECLARE(name, op, T, Result, parameters, arguments)                \
  PGAS_API Result PGAS_NAME(shmem_ctx##name)(shmem_ctx_t ctx, PGAS_UNWRAP parameters);

#ifdef __cplusplus
extern "C" {
#endif

#include "../shmem/atomics.h"
#include "../shmem/collectives.h"
#include "../shmem/contexts.h"
#include "../shmem/deprecated.h"
#include "../shmem/memory.h"
#include "../shmem/ordering.h"
#include "../shmem/rma.h"
#include "../shmem/setup.h"
#include "../shmem/signals.h"
#include "../shmem/teams.h"
#include "../shmem/waits.h"

#ifdef __cplusplus
}
#endif

#undef PGAS_DECLARE
#undef PGAS_DECLARE_WITH_CTX
