/* Two-sided messages: active messages and tagged send/receive.
 *
 * Usable between shmem_init and shmem_finalize, at the job's thread level. A PE may send to itself.
 * A call that returns PGAS_AGAIN, PGAS_ERR_ARGUMENT or PGAS_ERR_STATE has had no effect. */
#ifndef PGAS_AM_H
#define PGAS_AM_H

#include <shmem.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors are negative, and later releases may add more. */
typedef int pgas_status;
enum {
  PGAS_OK = 0,
  PGAS_AGAIN = 1,
  PGAS_ERR_ARGUMENT = -1,
  PGAS_ERR_TRUNCATED = -2,
  PGAS_ERR_MEMORY = -3,
  PGAS_ERR_STATE = -4 /* outside init/finalize, or not allowed inside a handler */
};

PGAS_API const char* pgas_status_text(pgas_status status);

typedef struct pgas_request_state* pgas_request;

/* ---- Channels ---- */

/* A private space of handlers and tags, numbered by a team, so that libraries cannot disturb each
 * other. Between two PEs, a channel's active messages are handled exactly once, in the order in
 * which their sends were accepted, and its tagged messages are matched likewise. A put followed by
 * shmem_fence is visible to the receiver of a later message.
 *
 * A channel's handlers run one at a time. By default they run inside calls that wait for other PEs'
 * programs: barriers, syncs, collectives, collective allocation, locks, shmem_wait_until and
 * shmem_test in all forms, pgas_recv, pgas_probe, pgas_test, pgas_wait, pgas_wait_any,
 * pgas_progress, and a blocking send that has to wait. No other call runs one. */
typedef struct pgas_channel_state* pgas_channel;

enum {
  /* Handlers run only in this channel's pgas_progress, pgas_am_barrier and close.
   * pgas_am_send never waits: it copies. */
  PGAS_CHANNEL_EXPLICIT = 1,
  /* Handlers may also run on a library thread while the program computes.
   * Needs SHMEM_THREAD_MULTIPLE, and excludes PGAS_CHANNEL_EXPLICIT. */
  PGAS_CHANNEL_THREAD = 2,
  /* Small messages are packed. A batch leaves when its sender next waits or tests, or else after a
   * few milliseconds, whatever the sender does. */
  PGAS_CHANNEL_BATCH = 4
};

/* Collective over the team, with the same flags. Close implies pgas_am_barrier and nulls the
 * handle; the outermost shmem_finalize closes what is still open. */
PGAS_API pgas_status pgas_channel_open(shmem_team_t team, unsigned flags, pgas_channel* channel);
PGAS_API pgas_status pgas_channel_close(pgas_channel* channel);

/* Moves pending work. If there is none, waits up to timeout_ns for some, sleeping if it is long.
 * A callback counts as work. Returns how many of the channel's handlers ran, or an error. */
PGAS_API int pgas_progress(pgas_channel channel, uint64_t timeout_ns);

/* ---- Active messages ---- */

enum { PGAS_AM_MAX_HEADER = 128 };

/* Valid during the callback only, and may gain fields. The header is aligned to 8 bytes, and a
 * payload that the library placed to 16. */
typedef struct {
  pgas_channel channel;
  int source;
  int id;
  const void* header;
  size_t header_bytes;
  const void* payload;
  size_t bytes;
} pgas_message;

/* A handler may put, get, use atomics, fence, quiet, send active messages and start _nb calls, but
 * not make a call that runs handlers, and it may not throw. Its sends never wait: what cannot leave
 * at once is copied, and leaves when the receiver has room. Only a large payload that the receiver
 * cannot read needs a later waiting or testing call of this PE. */
typedef void (*pgas_handler)(const pgas_message* message, void* user);

/* Says where a payload shall land, or returns null to leave that to the library. Runs where a
 * handler would, after the source's previous handler, with a null payload, and calls nothing here.
 */
typedef void* (*pgas_placer)(const pgas_message* message, void* user);

/* Collective. Yields the same id on every PE. The handler cannot run before this returns. */
PGAS_API pgas_status pgas_am_register(pgas_channel channel, pgas_handler handler,
                                      pgas_placer placer_or_null, void* user, int* id);

/* Returns once both buffers may be reused. It waits for credits if it must and, with a large
 * payload, for the receiver to read it. The message then arrives with no further call by the
 * sender, unless a channel flag or the rule for handlers says otherwise. */
PGAS_API pgas_status pgas_am_send(pgas_channel channel, int pe, int id, const void* header,
                                  size_t header_bytes, const void* payload, size_t bytes);

/* Never waits: returns PGAS_AGAIN where pgas_am_send would wait for credits. Copies the payload. */
PGAS_API pgas_status pgas_am_try_send(pgas_channel channel, int pe, int id, const void* header,
                                      size_t header_bytes, const void* payload, size_t bytes);

/* Never waits. Copies the header; the payload must stay as it is until the request completes. */
PGAS_API pgas_status pgas_am_send_nb(pgas_channel channel, int pe, int id, const void* header,
                                     size_t header_bytes, const void* payload, size_t bytes,
                                     pgas_request* request);

/* Collective. Returns once every active message sent on the channel before it, and every one that
 * their handlers sent in turn, has been handled, and those handlers' puts on the default context
 * are complete. Messages sent after it are not handled inside it. shmem_barrier_all promises
 * neither. */
PGAS_API pgas_status pgas_am_barrier(pgas_channel channel);

/* ---- Tagged messages ---- */

enum { PGAS_ANY_PE = -1 };

typedef struct {
  int source;
  uint64_t tag;
  size_t bytes; /* as sent, even if truncated */
  uint64_t reserved[3];
} pgas_receipt;

/* Returns once the buffer may be reused, which may be only after the receive is posted. */
PGAS_API pgas_status pgas_send(pgas_channel channel, int pe, uint64_t tag, const void* buffer,
                               size_t bytes);
PGAS_API pgas_status pgas_send_nb(pgas_channel channel, int pe, uint64_t tag, const void* buffer,
                                  size_t bytes, pgas_request* request);

/* Matches the oldest message from pe (or PGAS_ANY_PE) whose tag equals tag outside the bits of
 * ignore. A longer message fills the room and gives PGAS_ERR_TRUNCATED; its sender gets PGAS_OK. */
PGAS_API pgas_status pgas_recv(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                               void* buffer, size_t room, pgas_receipt* receipt_or_null);
PGAS_API pgas_status pgas_recv_nb(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                                  void* buffer, size_t room, pgas_request* request);

/* Describes the message that pgas_recv would match, or returns PGAS_AGAIN. */
PGAS_API pgas_status pgas_probe(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                                pgas_receipt* receipt);

/* ---- Requests ---- */

/* A null request is complete. Any thread may complete one, which frees and nulls it, also on an
 * error. pgas_test returns PGAS_AGAIN while it is pending. pgas_wait_any skips null requests, and
 * gives the index SIZE_MAX if all are null. */
PGAS_API pgas_status pgas_test(pgas_request* request, pgas_receipt* receipt_or_null);
PGAS_API pgas_status pgas_wait(pgas_request* request, pgas_receipt* receipt_or_null);
PGAS_API pgas_status pgas_wait_any(pgas_request* requests, size_t count, size_t* index,
                                   pgas_receipt* receipt_or_null);

/* Withdraws and frees an unmatched receive. For any other request: PGAS_AGAIN, so wait for it. */
PGAS_API pgas_status pgas_cancel(pgas_request* request);

/* Gets what pgas_wait would have given. Only a receive has a receipt. */
typedef void (*pgas_callback)(pgas_status status, const pgas_receipt* receipt_or_null, void* user);

/* Takes over any request, even a null one, and nulls the handle. The callback runs once, after the
 * request completes: never inside this call, but in a later one that would run handlers, such as
 * pgas_test of a null request, and in shmem_finalize at the latest. Callbacks run one at a time,
 * and keep the rules for handlers. Both may make this call. Closing a channel does not wait for
 * callbacks that would send on it, but finalize first runs those of transfers and collectives. */
PGAS_API pgas_status pgas_on_complete(pgas_request* request, pgas_callback callback, void* user);

/* ---- This PE's counters, by name, such as "am.credit_waits"; oshinfo lists them ---- */

PGAS_API pgas_status pgas_counter(const char* name, uint64_t* value);

#ifdef __cplusplus
}
#endif

#endif
