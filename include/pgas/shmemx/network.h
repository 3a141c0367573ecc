/* What carries the traffic between nodes. Include <shmemx.h>, not this file. */
#ifndef PGAS_SHMEMX_NETWORK_H
#define PGAS_SHMEMX_NETWORK_H

#include "../../shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup shmemx_network_property shmemx_network_property
 * @ingroup extensions
 * @brief Describes the network through which this PE reaches other nodes.
 *
 * The call is not collective. Its text is meant for logs and for tools such as `oshcheck`, and is
 * valid until the last shmem_finalize(). These are the properties:
 *
 * - `transport` names the transport and its devices, as in "verbs on mlx5_0:1".
 * - `reason` says why the job uses that transport.
 * - `rdma` is "yes" if memory is registered with the transport for direct access, or else "no".
 * - `ordered_writes` is "yes" if fences rely on RDMA writes landing in order, or else "no".
 * - `atomics` is "nic" or "cpu", for what performs the 64-bit atomics.
 * - `max_connections` is the number of connections that the adapter can hold for all its users, or
 *   "unlimited" if the transport knows of no limit.
 *
 * @param name The name of a property.
 *
 * @return The property's value, or null if the job has one node or no property has that name.
 *
 * @sample
 * @code{.c}
 * const char* transport = shmemx_network_property("transport");
 * if (transport != NULL) printf("This PE uses %s\n", transport);
 * @endcode
 *
 * @see pgas_counter()
 * @{
 */
/** Returns a property of the network, as text. */
PGAS_API const char* shmemx_network_property(const char* name);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
