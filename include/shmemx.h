/* Extensions to OpenSHMEM, mostly for the runtimes of other languages. */
#ifndef PGAS_SHMEMX_H
#define PGAS_SHMEMX_H

/**
 * @addtogroup extensions
 * These calls are in `<shmemx.h>`, and exist only in pgas. As in the standard calls, a bad argument
 * ends the job with a message. A PE number is the one in the job, unless the call takes a team.
 * Some calls give a request, which pgas_wait(), pgas_test() or pgas_on_complete() completes without
 * needing a channel.
 */

#include "pgas/am.h"
#include "pgas/shmemx/collectives.h"
#include "pgas/shmemx/embedding.h"
#include "pgas/shmemx/memory.h"
#include "pgas/shmemx/network.h"
#include "pgas/shmemx/races.h"
#include "pgas/shmemx/statements.h"
#include "pgas/shmemx/transfers.h"
#include "shmem.h"

#endif
