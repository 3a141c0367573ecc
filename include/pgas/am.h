/* Two-sided messages: active messages, and tagged sends and receives. */
#ifndef PGAS_AM_H
#define PGAS_AM_H

/**
 * @addtogroup messages
 * These calls are in `<pgas/am.h>`, and exist only in pgas. An *active message* runs a function,
 * its handler, on the PE that it is sent to. A *tagged message* is matched with a receive, as in
 * MPI. Both travel on a channel, from any memory, and a PE may send to itself.
 *
 * The calls work between shmem_init() and shmem_finalize(), at the job's thread level. They answer
 * a bad argument with a status, and do not end the job.
 */

#include "messages/active.h"
#include "messages/channels.h"
#include "messages/requests.h"
#include "messages/status.h"
#include "messages/tagged.h"

#endif
