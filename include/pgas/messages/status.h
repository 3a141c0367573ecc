/* The results of the message calls, and counters. Include <pgas/am.h>, not this file. */
#ifndef PGAS_MESSAGES_STATUS_H
#define PGAS_MESSAGES_STATUS_H

#include <shmem.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup pgas_status_text pgas_status_text
 * @ingroup messages
 * @brief Describes the status that a message call has returned.
 *
 * A call that returns PGAS_AGAIN or PGAS_ERR_ARGUMENT has had no effect. Neither has one that is
 * refused with PGAS_ERR_STATE. pgas_status_text() works at any time.
 *
 * @param status Any number.
 *
 * @return A constant string, which is "unknown status" for a number that is not a status.
 *
 * @see pgas_channel_open()
 * @{
 */
/** The result of a message call. Errors are negative, and later releases may add more. */
typedef int pgas_status;
/** The values of a pgas_status. */
enum {
  /** The call has succeeded. */
  PGAS_OK = 0,
  /** The call cannot succeed yet. Try it again later. */
  PGAS_AGAIN = 1,
  /** A channel, team, PE, id, size, pointer, flag or name is not valid. */
  PGAS_ERR_ARGUMENT = -1,
  /** The message was longer than the room for it. */
  PGAS_ERR_TRUNCATED = -2,
  /** There is no memory for the call, or it would pass a limit of the library. */
  PGAS_ERR_MEMORY = -3,
  /** The call is not allowed before init, after finalize, in a handler, or at this thread level. */
  PGAS_ERR_STATE = -4
};
/** Returns a short description in English. */
PGAS_API const char* pgas_status_text(pgas_status status);
/** @} */

/**
 * @defgroup pgas_counter pgas_counter
 * @ingroup messages
 * @brief Reads one of this PE's counters of messages and network traffic.
 *
 * Each PE counts for itself, over all channels, from the outermost shmem_init() on. The command
 * `oshinfo` lists the counters.
 *
 * @param name The name of a counter, such as "am.credit_waits".
 * @param value Receives the count.
 *
 * @retval PGAS_OK The count is in `*value`.
 * @retval PGAS_ERR_ARGUMENT No counter has that name, or a pointer is null.
 * @retval PGAS_ERR_STATE The library is not initialized.
 *
 * @sample
 * @code{.c}
 * uint64_t waits;
 * if (pgas_counter("am.credit_waits", &waits) == PGAS_OK && waits > 0) {
 *   printf("PE %d had to wait for its receivers\n", shmem_my_pe());
 * }
 * @endcode
 *
 * @see pgas_am_send()
 * @{
 */
/** Reads a counter by its name. */
PGAS_API pgas_status pgas_counter(const char* name, uint64_t* value);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
