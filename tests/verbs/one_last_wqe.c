// Preloaded, this reports only once that a queue pair has reached its last work request, as an
// adapter does. Soft-RoCE in Linux 6.12 repeats the event, which fails an assertion of UCX 1.18.
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <string.h>

static bool is_repeated(const struct ibv_async_event* event) {
  static bool reported[1 << 24];  // By the queue pair's number.
  if (event->event_type != IBV_EVENT_QP_LAST_WQE_REACHED) return false;
  return __atomic_exchange_n(&reported[event->element.qp->qp_num], true, __ATOMIC_RELAXED);
}

int ibv_get_async_event(struct ibv_context* context, struct ibv_async_event* event) {
  __typeof__(ibv_get_async_event)* real = NULL;
  const void* address = dlsym(RTLD_NEXT, "ibv_get_async_event");
  memcpy(&real, &address, sizeof real);
  int status = 0;
  while ((status = real(context, event)) == 0 && is_repeated(event)) ibv_ack_async_event(event);
  return status;
}
