/* Active messages. Include <pgas/am.h>, not this file. */
#ifndef PGAS_MESSAGES_ACTIVE_H
#define PGAS_MESSAGES_ACTIVE_H

#include "channels.h"
#include "requests.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup pgas_am_register pgas_am_register
 * @ingroup messages
 * @brief Registers a function that handles active messages.
 *
 * The call is collective over the channel's team, and gives the handler the same id on every PE.
 *
 * The handlers of a channel run one at a time. Unless a flag of the channel says otherwise, they
 * run inside these calls, and no others:
 *
 * - barriers, syncs, collectives, collective allocation and locks;
 * - shmem_wait_until() and shmem_test(), in all their forms;
 * - pgas_recv(), pgas_probe(), pgas_test(), pgas_wait(), pgas_wait_any() and pgas_progress();
 * - a blocking send that has to wait.
 *
 * A handler may put, get, use atomics, fence, quiet, send active messages and start `_nb` calls. It
 * may not throw, call pgas_send(), or make a call in the list above: a message call then returns
 * PGAS_ERR_STATE, and an OpenSHMEM call that waits ends the job.
 *
 * A handler's sends never wait. What cannot leave at once is copied, and leaves when the receiver
 * has room. Only a large payload that the receiver cannot read directly needs a later wait or test
 * by this PE.
 *
 * @param channel An open channel.
 * @param handler The function to run for each message.
 * @param placer_or_null A function that chooses where each payload is stored, or null to let the
 *   library provide the memory.
 * @param user A pointer that is passed on to both functions on this PE.
 * @param id Receives the number by which senders name the handler.
 *
 * @retval PGAS_OK The handler is registered.
 * @retval PGAS_ERR_ARGUMENT The channel is not open, or `handler` or `id` is null.
 * @retval PGAS_ERR_MEMORY The channel already has 4,096 handlers.
 * @retval PGAS_ERR_STATE The library is not initialized, or the caller is a handler or a callback.
 *
 * @completion The handler cannot run on a PE before this call has returned there.
 *
 * @sample
 * @code{.c}
 * #include <assert.h>
 * #include <pgas/am.h>
 *
 * static void add(const pgas_message* message, void* total) {
 *   *(long*)total += *(const long*)message->payload;
 * }
 *
 * int main(void) {
 *   shmem_init();
 *   long total = 0, two = 2;
 *   pgas_channel channel;
 *   int id;
 *   pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel);
 *   pgas_am_register(channel, add, NULL, &total, &id);
 *
 *   pgas_am_send(channel, 0, id, NULL, 0, &two, sizeof two);
 *   pgas_am_barrier(channel);
 *
 *   if (shmem_my_pe() == 0) assert(total == 2 * shmem_n_pes());
 *   shmem_finalize();
 * }
 * @endcode
 *
 * @see pgas_am_send(), pgas_am_barrier(), pgas_channel_open()
 * @{
 */
/**
 * An active message, as its handler sees it. The structure, and the memory that the library lends
 * with it, are valid only until the handler returns. Later releases may add fields.
 */
typedef struct {
  /** The channel on which the message came. */
  pgas_channel channel;
  /** The sender's number in the channel's team. */
  int source;
  /** The id of the handler. */
  int id;
  /** The header, aligned to 8 bytes. */
  const void* header;
  /** The size of the header. */
  size_t header_bytes;
  /** The payload. It is aligned to 16 bytes, unless a placer chose its address. */
  const void* payload;
  /** The size of the payload. */
  size_t bytes;
} pgas_message;
/** A handler, which gets the message, and the pointer that this PE registered with it. */
typedef void (*pgas_handler)(const pgas_message* message, void* user);
/**
 * A placer, which returns room for `message->bytes` bytes, or null to leave the choice to the
 * library. It runs where a handler would, after the handler of the sender's previous message. It
 * sees the header but a null payload, and may make no message call.
 */
typedef void* (*pgas_placer)(const pgas_message* message, void* user);
/** Adds a handler to a channel. */
PGAS_API pgas_status pgas_am_register(pgas_channel channel, pgas_handler handler,
                                      pgas_placer placer_or_null, void* user, int* id);
/** @} */

/**
 * @defgroup pgas_am_send pgas_am_send
 * @ingroup messages
 * @brief Sends a message that runs a handler on another PE.
 *
 * A message has a short header and a payload of any size. Either may be empty. Each receiver has
 * limited room for each sender, and the three calls differ in what they do when that room is full.
 * The entry of pgas_am_register() has an example.
 *
 * @param channel An open channel.
 * @param pe The receiver's number in the channel's team.
 * @param id A handler's id from pgas_am_register().
 * @param header The header, in any memory. It may be null if `header_bytes` is 0.
 * @param header_bytes Its size, up to PGAS_AM_MAX_HEADER.
 * @param payload The payload, in any memory. It may be null if `bytes` is 0.
 * @param bytes Its size.
 * @param request Receives a request for pgas_wait().
 *
 * @retval PGAS_OK The message has been accepted.
 * @retval PGAS_AGAIN pgas_am_try_send() found no room, and has sent nothing.
 * @retval PGAS_ERR_ARGUMENT The channel, PE, id, a size or a pointer is not valid.
 * @retval PGAS_ERR_MEMORY There is no memory to copy a large payload, or too many large messages
 *   await their receivers.
 * @retval PGAS_ERR_STATE The library is not initialized.
 *
 * @completion When pgas_am_send() or pgas_am_try_send() returns, both buffers may be reused. For a
 * large payload, which by default is one above 16 KiB, pgas_am_send() waits until the receiver has
 * read it, and pgas_am_try_send() copies it. pgas_am_send_nb() copies only the header, so the
 * payload must stay unchanged until the request completes.
 *
 * None of that means that the handler has run: pgas_am_barrier() waits for that. After
 * pgas_am_send() the message arrives with no further call by the sender, except as
 * pgas_am_register() says for the sends of a handler. In a handler, and on a channel with
 * PGAS_CHANNEL_EXPLICIT, pgas_am_send() copies instead of waiting.
 *
 * @see pgas_am_register(), pgas_am_barrier(), pgas_send()
 * @{
 */
/** The limit of an active message. */
enum {
  /** The largest size of a header, in bytes. */
  PGAS_AM_MAX_HEADER = 128
};
/** Sends a message, and waits for room if it must. */
PGAS_API pgas_status pgas_am_send(pgas_channel channel, int pe, int id, const void* header,
                                  size_t header_bytes, const void* payload, size_t bytes);
/** Sends a message only if there is room, and never waits. */
PGAS_API pgas_status pgas_am_try_send(pgas_channel channel, int pe, int id, const void* header,
                                      size_t header_bytes, const void* payload, size_t bytes);
/** Starts a send, which is queued if there is no room. */
PGAS_API pgas_status pgas_am_send_nb(pgas_channel channel, int pe, int id, const void* header,
                                     size_t header_bytes, const void* payload, size_t bytes,
                                     pgas_request* request);
/** @} */

/**
 * @defgroup pgas_am_barrier pgas_am_barrier
 * @ingroup messages
 * @brief Waits until all active messages of a channel have been handled.
 *
 * The call is collective over the channel's team. shmem_barrier_all() is no substitute, because it
 * may return while messages are in flight.
 *
 * @param channel An open channel.
 *
 * @retval PGAS_OK All messages have been handled.
 * @retval PGAS_ERR_ARGUMENT The channel is not open.
 * @retval PGAS_ERR_STATE The library is not initialized, or the caller is a handler or a callback.
 *
 * @completion The call covers every message that any member sent before its own call, and every
 * message that their handlers sent in turn. The puts of those handlers on the default context are
 * complete too. A message that a PE sends after leaving the barrier is not handled inside it.
 *
 * @see pgas_am_send(), pgas_progress()
 * @{
 */
/** Waits for all members and all their messages. */
PGAS_API pgas_status pgas_am_barrier(pgas_channel channel);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
