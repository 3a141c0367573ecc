/* Requests, which stand for unfinished _nb calls. Include <pgas/am.h>, not this file. */
#ifndef PGAS_MESSAGES_REQUESTS_H
#define PGAS_MESSAGES_REQUESTS_H

#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @defgroup pgas_wait pgas_wait
 * @ingroup messages
 * @brief Waits for a request, or tests whether it is complete.
 *
 * Every `_nb` call gives a request. Completing a request frees it and sets its handle to null, even
 * if its operation has failed. A null request counts as complete. Any thread may complete a
 * request, but a handler may not make these calls.
 *
 * @param request The address of the handle.
 * @param requests An array of handles. Null ones are skipped.
 * @param count The length of that array.
 * @param index Receives the position of the request that was completed, or `SIZE_MAX` if all were
 *   null.
 * @param receipt_or_null Receives the description of the message if the request is a receive.
 *   Otherwise it is left alone.
 *
 * @retval PGAS_OK The operation has succeeded.
 * @retval PGAS_AGAIN pgas_test() found the request still pending.
 * @retval PGAS_ERR_TRUNCATED The request is a receive, and its message was too long.
 * @retval PGAS_ERR_ARGUMENT A pointer that the call needs is null.
 * @retval PGAS_ERR_STATE The library is not initialized, the caller is a handler or a callback, or
 *   the request is a receive whose channel was closed before a message matched.
 *
 * @see pgas_on_complete(), pgas_cancel(), pgas_recv_nb(), shmemx_put_nb()
 * @{
 */
/** The handle of an operation that has been started. */
typedef struct pgas_request_state* pgas_request;
/** The description of a tagged message. */
typedef struct {
  /** The sender's number in the channel's team. */
  int source;
  /** The tag with which the message was sent. */
  uint64_t tag;
  /** The size with which the message was sent, even if the receive truncated it. */
  size_t bytes;
  /** Room for later releases. */
  uint64_t reserved[3];
} pgas_receipt;
/** Waits for a request, and completes it. */
PGAS_API pgas_status pgas_wait(pgas_request* request, pgas_receipt* receipt_or_null);
/** Completes a request if its operation is over, and does not wait. */
PGAS_API pgas_status pgas_test(pgas_request* request, pgas_receipt* receipt_or_null);
/** Waits for any one request of an array, and completes it. */
PGAS_API pgas_status pgas_wait_any(pgas_request* requests, size_t count, size_t* index,
                                   pgas_receipt* receipt_or_null);
/** @} */

/**
 * @defgroup pgas_cancel pgas_cancel
 * @ingroup messages
 * @brief Withdraws a receive that no message has matched yet.
 *
 * No other kind of request can be withdrawn. A handler may make this call.
 *
 * @param request The address of the handle.
 *
 * @retval PGAS_OK The receive has been withdrawn and freed, and the handle is null.
 * @retval PGAS_AGAIN The request is not an unmatched receive. Complete it with pgas_wait().
 * @retval PGAS_ERR_ARGUMENT `request` is null.
 * @retval PGAS_ERR_STATE The library is not initialized.
 *
 * @see pgas_recv_nb(), pgas_wait()
 * @{
 */
/** Cancels a receive. */
PGAS_API pgas_status pgas_cancel(pgas_request* request);
/** @} */

/**
 * @defgroup pgas_on_complete pgas_on_complete
 * @ingroup messages
 * @brief Has a function called when a request completes.
 *
 * The call takes over any request, even a null one, and sets the handle to null. Callbacks run one
 * at a time, and follow the rules that pgas_am_register() gives for handlers. Handlers and
 * callbacks may make this call too.
 *
 * @param request The address of the handle.
 * @param callback The function to call.
 * @param user A pointer that is passed on to the callback.
 *
 * @retval PGAS_OK The library has taken over the request.
 * @retval PGAS_ERR_ARGUMENT `request` or `callback` is null.
 * @retval PGAS_ERR_STATE The library is not initialized.
 *
 * @completion The callback runs once, and never inside this call. It runs in a later call that
 * would run handlers, such as pgas_test() of a null request, and in shmem_finalize() at the latest.
 *
 * Closing a channel does not wait for callbacks that would send on it. shmem_finalize() runs the
 * callbacks of transfers and collectives before it closes any channel.
 *
 * @sample
 * @code{.c}
 * #include <shmemx.h>
 *
 * static void raise_flag(pgas_status status, const pgas_receipt* receipt,
 *                        void* flag) {
 *   *(int*)flag = 1;
 * }
 *
 * int main(void) {
 *   static long remote;
 *   long copy;
 *   int arrived = 0;
 *   pgas_request request;
 *   shmem_init();
 *   shmemx_get_nb(&copy, &remote, sizeof copy, 0, &request);
 *   pgas_on_complete(&request, raise_flag, &arrived);
 *   while (!arrived) pgas_test(&request, NULL);  // It is null by now.
 *   shmem_finalize();
 * }
 * @endcode
 *
 * @see pgas_wait(), shmemx_put_nb()
 * @{
 */
/**
 * A callback, which gets the status that pgas_wait() would have returned. Only a receive has a
 * receipt.
 */
typedef void (*pgas_callback)(pgas_status status, const pgas_receipt* receipt_or_null, void* user);
/** Attaches a callback to a request. */
PGAS_API pgas_status pgas_on_complete(pgas_request* request, pgas_callback callback, void* user);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
