/* Marks for the race detector. Include <shmemx.h>, not this file. */
#ifndef PGAS_SHMEMX_RACES_H
#define PGAS_SHMEMX_RACES_H

#include "../../shmem.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup shmemx_race_allow shmemx_race_allow
 * @ingroup extensions
 * @brief Marks a data race as intended, so that `oshrun --race` does not report it.
 *
 * shmemx_race_allow() marks memory of the calling PE, until that memory is allocated again. Each PE
 * marks its own copy of a symmetric object, and should do so before the barrier after which others
 * access it.
 *
 * shmemx_race_begin() and shmemx_race_end() mark all that the calling thread accesses between them.
 * One marked access is enough to hide a race. Pairs of these calls may nest.
 *
 * Marked flags, signals and atomics still synchronize. Without `--race` the calls do nothing.
 *
 * @param start The first byte to mark.
 * @param bytes The number of bytes to mark.
 *
 * @errors The job ends with a message if the library is not initialized, or under `--race` if
 * shmemx_race_end() has no shmemx_race_begin() to match.
 *
 * @see shmemx_debug_modes()
 * @{
 */
/** Allows all races on some memory. */
PGAS_API void shmemx_race_allow(const void* start, size_t bytes);
/** Allows the races of this thread's accesses from now on. */
PGAS_API void shmemx_race_begin(void);
/** Ends what the matching shmemx_race_begin() has started. */
PGAS_API void shmemx_race_end(void);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
