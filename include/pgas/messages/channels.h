/* Channels, which carry messages. Include <pgas/am.h>, not this file. */
#ifndef PGAS_MESSAGES_CHANNELS_H
#define PGAS_MESSAGES_CHANNELS_H

#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup pgas_channel_open pgas_channel_open
 * @ingroup messages
 * @brief Opens or closes a channel for messages.
 *
 * A channel has its own handlers and tags, so that libraries cannot disturb each other's messages.
 * It numbers PEs as its team does. Opening and closing are collective over that team. The outermost
 * shmem_finalize() closes the channels that are still open.
 *
 * @param team The PEs that will use the channel.
 * @param flags 0, or PGAS_CHANNEL_EXPLICIT, PGAS_CHANNEL_THREAD and PGAS_CHANNEL_BATCH joined by
 *   `|`. All members pass the same flags.
 * @param channel Opening stores the new handle here. Closing reads the handle, and sets it to null.
 *
 * @retval PGAS_OK The channel has been opened or closed.
 * @retval PGAS_ERR_ARGUMENT The team, the flags or the channel is not valid.
 * @retval PGAS_ERR_MEMORY A PE already has 2,048 teams and channels.
 * @retval PGAS_ERR_STATE The library is not initialized, the caller is a handler or a callback, or
 *   PGAS_CHANNEL_THREAD was asked for below SHMEM_THREAD_MULTIPLE.
 *
 * @completion Between two PEs, the active messages of a channel are handled exactly once, in the
 * order in which their sends were accepted. Its tagged messages are matched in that order too. A
 * put followed by shmem_fence() is visible to the receiver of a later message.
 *
 * Closing includes a pgas_am_barrier(). It drops unmatched tagged messages, and completes unmatched
 * receives with PGAS_ERR_STATE.
 *
 * @see pgas_am_register(), pgas_send(), pgas_progress()
 * @{
 */
/** The handle of a channel. */
typedef struct pgas_channel_state* pgas_channel;
/** The flags of a channel. */
enum {
  /**
   * Handlers run only in pgas_progress(), pgas_am_barrier() and pgas_channel_close() on this
   * channel. pgas_am_send() copies its message instead of waiting.
   */
  PGAS_CHANNEL_EXPLICIT = 1,
  /**
   * Handlers may also run on a thread of the library while the program computes. This needs
   * SHMEM_THREAD_MULTIPLE, and cannot be combined with PGAS_CHANNEL_EXPLICIT.
   */
  PGAS_CHANNEL_THREAD = 2,
  /**
   * Small messages are sent in batches. A batch leaves when its sender next waits or tests, or else
   * after a few milliseconds.
   */
  PGAS_CHANNEL_BATCH = 4
};
/** Opens a channel. */
PGAS_API pgas_status pgas_channel_open(shmem_team_t team, unsigned flags, pgas_channel* channel);
/** Closes a channel. */
PGAS_API pgas_status pgas_channel_close(pgas_channel* channel);
/** @} */

/**
 * @defgroup pgas_progress pgas_progress
 * @ingroup messages
 * @brief Runs the handlers of messages that have arrived.
 *
 * The call also runs completion callbacks, and sends what is queued. A PE that computes for long
 * should call it now and then, so that its senders do not have to wait. If there is no work, the
 * call waits for some, and sleeps if the wait is long. A callback counts as work.
 *
 * @param channel An open channel.
 * @param timeout_ns The longest time to wait, in nanoseconds. With 0 the call does not wait.
 *
 * @return The number of this channel's handlers that ran. It is PGAS_ERR_ARGUMENT if the channel is
 * not open, and PGAS_ERR_STATE if the library is not initialized or the caller is a handler or a
 * callback.
 *
 * @see pgas_am_register(), pgas_am_barrier()
 * @{
 */
/** Does the work that is pending. */
PGAS_API int pgas_progress(pgas_channel channel, uint64_t timeout_ns);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
