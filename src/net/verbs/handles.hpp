// Owners for the objects of libibverbs and librdmacm.
#pragma once

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include <cerrno>
#include <memory>
#include <string_view>

#include "core/destroyer.hpp"
#include "core/error.hpp"

namespace pgas::verbs {

inline void destroy_with_queue_pair(rdma_cm_id* id) noexcept {
  if (id->qp != nullptr) rdma_destroy_qp(id);
  rdma_destroy_id(id);
}

using EventChannel = std::unique_ptr<rdma_event_channel, Destroyer<rdma_destroy_event_channel>>;
using ConnectionId = std::unique_ptr<rdma_cm_id, Destroyer<destroy_with_queue_pair>>;
using ProtectionDomain = std::unique_ptr<ibv_pd, Destroyer<ibv_dealloc_pd>>;
using Registration = std::unique_ptr<ibv_mr, Destroyer<ibv_dereg_mr>>;
using CompletionChannel = std::unique_ptr<ibv_comp_channel, Destroyer<ibv_destroy_comp_channel>>;
using CompletionQueue = std::unique_ptr<ibv_cq, Destroyer<ibv_destroy_cq>>;
using SharedReceiveQueue = std::unique_ptr<ibv_srq, Destroyer<ibv_destroy_srq>>;

// For the calls that fail with null and errno.
template <class T>
T* created(T* object, std::string_view action) {
  if (object == nullptr) throw_errno(action);
  return object;
}

// For the calls that return the errno itself.
inline void succeed(int error, std::string_view action) {
  if (error != 0) throw Error("cannot {}: {}", action, describe_errno(error > 0 ? error : errno));
}

inline void stop_blocking(int descriptor) {
  checked(fcntl(descriptor, F_SETFL, O_NONBLOCK), "set up an RDMA event descriptor");
}

inline EventChannel open_event_channel() {
  EventChannel events(created(rdma_create_event_channel(),
                              "open /dev/infiniband/rdma_cm (load the kernel module rdma_ucm)"));
  stop_blocking(events->fd);
  return events;
}

inline ConnectionId create_id(rdma_event_channel* events, void* context = nullptr) {
  rdma_cm_id* id = nullptr;
  checked(rdma_create_id(events, &id, context, RDMA_PS_TCP), "create an RDMA id");
  return ConnectionId(id);
}

inline void set_option(rdma_cm_id* id, int option, uint8_t value, std::string_view action) {
  checked(rdma_set_option(id, RDMA_OPTION_ID, option, &value, sizeof value), action);
}

}  // namespace pgas::verbs
