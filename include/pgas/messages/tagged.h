/* Tagged sends and receives. Include <pgas/am.h>, not this file. */
#ifndef PGAS_MESSAGES_TAGGED_H
#define PGAS_MESSAGES_TAGGED_H

#include "channels.h"
#include "requests.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup pgas_send pgas_send
 * @ingroup messages
 * @brief Sends a tagged message, for another PE to receive.
 *
 * pgas_send() may wait until the receiver has posted a matching receive, whatever the size. So two
 * PEs that exchange messages should call pgas_recv_nb() first, or send with pgas_send_nb(). Of the
 * two, a handler may call only pgas_send_nb(). The entry of pgas_recv() has an example.
 *
 * @param channel An open channel.
 * @param pe The receiver's number in the channel's team.
 * @param tag Any number, by which the receiver selects the message.
 * @param buffer The data, in any memory. It may be null if `bytes` is 0.
 * @param bytes The size of the data.
 * @param request Receives a request for pgas_wait().
 *
 * @retval PGAS_OK The message has been accepted. The sender is not told if the receiver truncates
 *   it.
 * @retval PGAS_ERR_ARGUMENT The channel, PE, size or a pointer is not valid.
 * @retval PGAS_ERR_MEMORY Too many large messages await their receivers.
 * @retval PGAS_ERR_STATE The library is not initialized, or a handler or a callback has called
 *   pgas_send().
 *
 * @completion The buffer may be reused when pgas_send() returns, or when the request completes.
 * Messages from one PE to another on one channel are matched in the order in which they were sent.
 *
 * @see pgas_recv(), pgas_wait(), pgas_am_send()
 * @{
 */
/** Sends a message, and waits until its buffer is free. */
PGAS_API pgas_status pgas_send(pgas_channel channel, int pe, uint64_t tag, const void* buffer,
                               size_t bytes);
/** Starts a send. */
PGAS_API pgas_status pgas_send_nb(pgas_channel channel, int pe, uint64_t tag, const void* buffer,
                                  size_t bytes, pgas_request* request);
/** @} */

/**
 * @defgroup pgas_recv pgas_recv
 * @ingroup messages
 * @brief Receives a tagged message, or looks whether one has come.
 *
 * A receive matches the oldest message from `pe` whose tag equals `tag` in all bits that are not
 * set in `ignore`. pgas_probe() does not reserve the message that it finds, so another thread may
 * receive it first. Of the three, a handler may call only pgas_recv_nb().
 *
 * @param channel An open channel.
 * @param pe The sender's number in the channel's team, or PGAS_ANY_PE.
 * @param tag The tag to match.
 * @param ignore The bits of the tag that need not match. Pass 0 for an exact match, and
 *   `UINT64_MAX` for any tag.
 * @param buffer Where the data goes, in any memory. It may be null if `room` is 0.
 * @param room The size of the buffer in bytes.
 * @param receipt,receipt_or_null Receives the sender, tag and size of the message.
 * @param request Receives a request for pgas_wait(), which then gives the receipt and the status of
 *   the receive.
 *
 * @retval PGAS_OK The message has been received or found, or the receive has been posted.
 * @retval PGAS_AGAIN pgas_probe() found no matching message.
 * @retval PGAS_ERR_TRUNCATED The message was longer than `room`. The buffer holds its start, and
 *   the rest is lost.
 * @retval PGAS_ERR_ARGUMENT The channel, PE, size or a pointer is not valid.
 * @retval PGAS_ERR_STATE The library is not initialized, the call is not allowed in a handler or a
 *   callback, or the channel was closed before a message matched.
 *
 * @completion The data is in the buffer when pgas_recv() returns, or when the request completes.
 *
 * @sample
 * @code{.c}
 * const int me = shmem_my_pe(), n = shmem_n_pes();
 * pgas_channel channel;
 * pgas_channel_open(SHMEM_TEAM_WORLD, 0, &channel);
 *
 * int from;
 * pgas_request request;
 * pgas_receipt receipt;
 * pgas_recv_nb(channel, PGAS_ANY_PE, 7, 0, &from, sizeof from, &request);
 * pgas_send(channel, (me + 1) % n, 7, &me, sizeof me);
 * pgas_wait(&request, &receipt);
 * assert(from == receipt.source);
 * pgas_channel_close(&channel);
 * @endcode
 *
 * @see pgas_send(), pgas_wait(), pgas_cancel()
 * @{
 */
/** The wildcard of a receive. */
enum {
  /** Matches a message from any sender. */
  PGAS_ANY_PE = -1
};
/** Waits for a message, and receives it. */
PGAS_API pgas_status pgas_recv(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                               void* buffer, size_t room, pgas_receipt* receipt_or_null);
/** Posts a receive, and does not wait. */
PGAS_API pgas_status pgas_recv_nb(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                                  void* buffer, size_t room, pgas_request* request);
/** Describes the message that a receive would match, and does not wait. */
PGAS_API pgas_status pgas_probe(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                                pgas_receipt* receipt);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
